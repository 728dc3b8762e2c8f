/** The wording of findings, warnings, notes and values. */
@NullMarked
package depthsweep.report.text;

import org.jspecify.annotations.NullMarked;
