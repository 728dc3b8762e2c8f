/** Runs a sweep: hands a scheduler's tasks to server connections. */
@NullMarked
package depthsweep.engine;

import org.jspecify.annotations.NullMarked;
