package depthsweep.engine.request;

import depthsweep.engine.validate.OverheadSamples;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The clients' prefixes, filled to one depth.
 *
 * @param tokenCounts the server's count of each prefix; all 0 at depth 0 and in a cold sweep
 * @param fillMsPerToken null unless a fill request added at least pp / 2 tokens
 */
public record FilledPrefix(
        int depth,
        List<Integer> tokenCounts,
        @Nullable OverheadSamples overhead,
        @Nullable Double fillMsPerToken,
        boolean isCacheLost) {}
