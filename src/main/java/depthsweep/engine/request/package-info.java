/** Sends concurrent requests, and tracks their timeouts and the server's cache. */
@NullMarked
package depthsweep.engine.request;

import org.jspecify.annotations.NullMarked;
