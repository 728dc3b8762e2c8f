/** Runs sweeps and comparisons from parsed options, and writes their output files. */
@NullMarked
package depthsweep.app;

import org.jspecify.annotations.NullMarked;
