/** Extracts errors and request timings from a server's log. */
@NullMarked
package depthsweep.serverlog;

import org.jspecify.annotations.NullMarked;
