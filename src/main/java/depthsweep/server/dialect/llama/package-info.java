/** llama.cpp's llama-server and its forks. */
@NullMarked
package depthsweep.server.dialect.llama;

import org.jspecify.annotations.NullMarked;
