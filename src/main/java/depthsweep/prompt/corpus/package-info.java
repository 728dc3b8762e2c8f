/** The deterministic text that prompts are built from. */
@NullMarked
package depthsweep.prompt.corpus;

import org.jspecify.annotations.NullMarked;
