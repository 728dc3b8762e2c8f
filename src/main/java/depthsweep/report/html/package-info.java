/** The interactive HTML report. */
@NullMarked
package depthsweep.report.html;

import org.jspecify.annotations.NullMarked;
