/** The timed pp and tg probes. */
@NullMarked
package depthsweep.engine.workload.depth;

import org.jspecify.annotations.NullMarked;
