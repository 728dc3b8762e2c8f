/** Decides what to measure next, from the sample log and the outcomes of tasks. */
@NullMarked
package depthsweep.engine.schedule;

import org.jspecify.annotations.NullMarked;
