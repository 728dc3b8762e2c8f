/** Starts, monitors and stops a server process. */
@NullMarked
package depthsweep.launch;

import org.jspecify.annotations.NullMarked;
