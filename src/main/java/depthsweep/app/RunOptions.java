package depthsweep.app;

import depthsweep.plan.Plan;
import org.jspecify.annotations.Nullable;

/** What a new or resumed sweep measures and prints. {@code emitProgress} is a path, or "-" for standard output. */
public record RunOptions(
        Plan plan,
        OutputOptions output,
        boolean noResultsOnFail,
        @Nullable String emitProgress) {}
