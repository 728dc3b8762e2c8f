package depthsweep.analysis;

import depthsweep.series.Series;
import java.util.List;
import java.util.Map;

/** A difference in how series were measured, which makes a ratio misleading or prevents a comparison. */
public sealed interface Mismatch {
    enum Condition {
        MODEL,
        HARDWARE,
        PP_SIZE,
        TG_SIZE,
        TEMPERATURE,
        CONTEXT
    }

    /** Each key is a number, an identifier or a {@link NumberedModel}. */
    record DifferentValues(Condition condition, Map<Object, List<String>> namesByValue) implements Mismatch {}

    /** One of several models that have the same name but different weights, numbered from 1. */
    record NumberedModel(String name, int number) {}

    /** Why a series has no ratio to the baseline, or a missing or unverified KL divergence from it. */
    enum Reason {
        COLD_VERSUS_CACHED,
        NO_SHARED_CONTEXT,
        NO_BASELINE_DISTRIBUTIONS,
        MODEL,
        WEIGHTS,
        TEXT,
        TOKENS,
        NO_SHARED_DEPTH,
        UNVERIFIED_WEIGHTS
    }

    /** {@code depths} is empty if the mismatch applies to all depths. */
    record NotComparable(String name, Reason reason, List<Integer> depths) implements Mismatch {
        NotComparable(Series series, Reason reason) {
            this(series.name(), reason, List.of());
        }
    }
}
