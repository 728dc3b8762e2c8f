/** Turns a response into a measurement and its faults. */
@NullMarked
package depthsweep.engine.validate;

import org.jspecify.annotations.NullMarked;
