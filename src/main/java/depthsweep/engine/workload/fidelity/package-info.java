/** The fidelity probes: next-token distributions and fact recall. */
@NullMarked
package depthsweep.engine.workload.fidelity;

import org.jspecify.annotations.NullMarked;
