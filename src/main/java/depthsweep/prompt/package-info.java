/** Builds prompts of a given token count. */
@NullMarked
package depthsweep.prompt;

import org.jspecify.annotations.NullMarked;
