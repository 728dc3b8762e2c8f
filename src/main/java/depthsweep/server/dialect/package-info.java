/** Detects which kind of server is at an address; each subpackage holds all that is specific to one server. */
@NullMarked
package depthsweep.server.dialect;

import org.jspecify.annotations.NullMarked;
