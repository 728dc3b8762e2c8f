/** Converts each tool's tables and logs to draft series. */
@NullMarked
package depthsweep.importing.format;

import org.jspecify.annotations.NullMarked;
