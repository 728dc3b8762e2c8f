/** Fits, ratios, cliffs and regression checks, computed from series and returned as data. */
@NullMarked
package depthsweep.analysis;

import org.jspecify.annotations.NullMarked;
