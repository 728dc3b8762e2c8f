/** Utilities that depend on no other package: errors, messages, formatting, paths and the clock. */
@NullMarked
package depthsweep.common;

import org.jspecify.annotations.NullMarked;
