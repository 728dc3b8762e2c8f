/** Generates a tiny model, and finds or installs a server to run it. */
@NullMarked
package depthsweep.demo;

import org.jspecify.annotations.NullMarked;
