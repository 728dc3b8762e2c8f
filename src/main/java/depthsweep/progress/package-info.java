/** Subscribers that show a running sweep's events. */
@NullMarked
package depthsweep.progress;

import org.jspecify.annotations.NullMarked;
