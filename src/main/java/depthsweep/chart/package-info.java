/** Renderer-independent descriptions of charts. */
@NullMarked
package depthsweep.chart;

import org.jspecify.annotations.NullMarked;
