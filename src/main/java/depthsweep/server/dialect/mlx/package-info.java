/** mlx_lm.server. */
@NullMarked
package depthsweep.server.dialect.mlx;

import org.jspecify.annotations.NullMarked;
