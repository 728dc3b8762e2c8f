/** Any OpenAI-compatible server. */
@NullMarked
package depthsweep.server.dialect.openai;

import org.jspecify.annotations.NullMarked;
