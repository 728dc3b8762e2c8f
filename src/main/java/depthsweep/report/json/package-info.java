/** JSON exporters. */
@NullMarked
package depthsweep.report.json;

import org.jspecify.annotations.NullMarked;
