/** Reads the GPU, process and host metrics of a local server. */
@NullMarked
package depthsweep.telemetry;

import org.jspecify.annotations.NullMarked;
