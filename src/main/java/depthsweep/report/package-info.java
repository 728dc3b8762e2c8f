/** Types that the exporters of several formats share. */
@NullMarked
package depthsweep.report;

import org.jspecify.annotations.NullMarked;
