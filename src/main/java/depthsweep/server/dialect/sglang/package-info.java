/** SGLang. */
@NullMarked
package depthsweep.server.dialect.sglang;

import org.jspecify.annotations.NullMarked;
