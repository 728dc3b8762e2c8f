/** Draws charts as PNG and SVG. */
@NullMarked
package depthsweep.chart.render;

import org.jspecify.annotations.NullMarked;
