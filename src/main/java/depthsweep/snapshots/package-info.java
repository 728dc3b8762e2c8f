/** Saves and restores llama-server's KV cache across sweeps. */
@NullMarked
package depthsweep.snapshots;

import org.jspecify.annotations.NullMarked;
