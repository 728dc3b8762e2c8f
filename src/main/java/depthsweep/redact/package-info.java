/** Removes secrets, home directories and host names from everything that is stored or printed. */
@NullMarked
package depthsweep.redact;

import org.jspecify.annotations.NullMarked;
