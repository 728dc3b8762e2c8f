/** The records that a sample log stores. */
@NullMarked
package depthsweep.samplelog.entry;

import org.jspecify.annotations.NullMarked;
