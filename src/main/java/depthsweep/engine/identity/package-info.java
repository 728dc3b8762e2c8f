/** Verifies that a variant's samples come from one server configuration. */
@NullMarked
package depthsweep.engine.identity;

import org.jspecify.annotations.NullMarked;
