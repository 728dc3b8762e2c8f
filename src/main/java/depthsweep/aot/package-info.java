/** The training run for the JVM's ahead-of-time cache. */
@NullMarked
package depthsweep.aot;

import org.jspecify.annotations.NullMarked;
