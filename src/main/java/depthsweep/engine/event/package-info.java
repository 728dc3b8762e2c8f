/** The event stream of a running sweep. */
@NullMarked
package depthsweep.engine.event;

import org.jspecify.annotations.NullMarked;
