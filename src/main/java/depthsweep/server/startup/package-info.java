/** The types with which a dialect describes its command line and its startup log. */
@NullMarked
package depthsweep.server.startup;

import org.jspecify.annotations.NullMarked;
