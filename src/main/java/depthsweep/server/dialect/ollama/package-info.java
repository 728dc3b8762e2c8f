/** Ollama. */
@NullMarked
package depthsweep.server.dialect.ollama;

import org.jspecify.annotations.NullMarked;
