/** Finds and parses markdown, CSV and JSON tables in arbitrary text. */
@NullMarked
package depthsweep.importing.table;

import org.jspecify.annotations.NullMarked;
