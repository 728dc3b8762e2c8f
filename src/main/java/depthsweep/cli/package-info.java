/** Parses the command line and dispatches to {@code app}. */
@NullMarked
package depthsweep.cli;

import org.jspecify.annotations.NullMarked;
