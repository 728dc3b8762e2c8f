/** Reads other tools' result files, and depthsweep's outputs, into series. */
@NullMarked
package depthsweep.importing;

import org.jspecify.annotations.NullMarked;
