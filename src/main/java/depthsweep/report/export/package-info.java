/** Selects the exporter for an output format. */
@NullMarked
package depthsweep.report.export;

import org.jspecify.annotations.NullMarked;
