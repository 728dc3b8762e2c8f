/** Parses and validates flags and YAML plan files into a plan. */
@NullMarked
package depthsweep.plan.parse;

import org.jspecify.annotations.NullMarked;
