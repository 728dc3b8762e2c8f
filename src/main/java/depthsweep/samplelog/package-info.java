/** Reads and appends the versioned file of raw samples. */
@NullMarked
package depthsweep.samplelog;

import org.jspecify.annotations.NullMarked;
