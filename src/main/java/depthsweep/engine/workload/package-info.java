/** The workload interface, and the prefix filling that workloads share. */
@NullMarked
package depthsweep.engine.workload;

import org.jspecify.annotations.NullMarked;
