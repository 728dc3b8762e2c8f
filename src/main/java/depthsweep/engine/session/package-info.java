/** Starts, profiles and stops a variant's server, and routes tasks to its workloads. */
@NullMarked
package depthsweep.engine.session;

import org.jspecify.annotations.NullMarked;
