/** The curves, conditions and notes of one configuration, whether measured or imported. */
@NullMarked
package depthsweep.series;

import org.jspecify.annotations.NullMarked;
