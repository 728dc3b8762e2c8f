/** A client for a running inference server, independent of its dialect. */
@NullMarked
package depthsweep.server;

import org.jspecify.annotations.NullMarked;
