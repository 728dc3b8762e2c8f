/** Sends HTTP requests to a server and turns their streams into timestamped responses. */
@NullMarked
package depthsweep.server.http;

import org.jspecify.annotations.NullMarked;
