/** LM Studio. */
@NullMarked
package depthsweep.server.dialect.lmstudio;

import org.jspecify.annotations.NullMarked;
