/** What a sweep measures, as validated immutable records. */
@NullMarked
package depthsweep.plan;

import org.jspecify.annotations.NullMarked;
