/** Markdown tables and reports. */
@NullMarked
package depthsweep.report.markdown;

import org.jspecify.annotations.NullMarked;
