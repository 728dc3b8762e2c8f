/** Derives rates, latencies and table cells from raw samples. */
@NullMarked
package depthsweep.metrics;

import org.jspecify.annotations.NullMarked;
