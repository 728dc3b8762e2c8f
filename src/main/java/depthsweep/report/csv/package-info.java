/** CSV exporters. */
@NullMarked
package depthsweep.report.csv;

import org.jspecify.annotations.NullMarked;
