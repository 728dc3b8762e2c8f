/** ik_llama.cpp. */
@NullMarked
package depthsweep.server.dialect.ikllama;

import org.jspecify.annotations.NullMarked;
