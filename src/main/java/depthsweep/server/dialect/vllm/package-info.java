/** vLLM. */
@NullMarked
package depthsweep.server.dialect.vllm;

import org.jspecify.annotations.NullMarked;
