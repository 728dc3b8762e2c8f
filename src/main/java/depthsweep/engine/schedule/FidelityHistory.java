package depthsweep.engine.schedule;

import depthsweep.samplelog.entry.FidelityResult;
import depthsweep.samplelog.entry.FidelityResult.WarningCode;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A variant's fidelity results, which decide the probes that it still needs at {@code depths}. */
public record FidelityHistory(List<FidelityResult> results, List<Integer> depths) {
    private static final int MAX_DEPTH_COUNT = 16;

    /** Includes the first and last depth. A constant stride keeps the round depths that tables show. */
    static List<Integer> selectDepths(List<Integer> sweepDepths) {
        int lastIndex = sweepDepths.size() - 1;
        int stride = Math.max(1, Math.ceilDiv(lastIndex, MAX_DEPTH_COUNT));
        IntStream earlierIndices =
                IntStream.iterate(0, i -> i < lastIndex, i -> i + stride).limit(MAX_DEPTH_COUNT - 1);
        return IntStream.concat(earlierIndices, IntStream.of(lastIndex))
                .mapToObj(sweepDepths::get)
                .toList();
    }

    /** A depth whose probes failed is not retried, because they may have crashed the server. */
    boolean isDue(int depth) {
        return depths.contains(depth)
                && results.stream().noneMatch(result -> result.depth() == depth)
                && (needsDistributions() || needsRecall());
    }

    public boolean needsDistributions() {
        return Stream.of(WarningCode.NO_LOGPROBS, WarningCode.NONCE, WarningCode.COLD)
                        .noneMatch(this::hasWarning)
                && !hasConsecutiveWarnings(WarningCode.DISTANCE_FAILED);
    }

    public boolean needsRecall() {
        return !hasWarning(WarningCode.UNABLE) && !hasConsecutiveWarnings(WarningCode.RECALL_FAILED);
    }

    public boolean hasWarning(WarningCode code) {
        return results.stream().anyMatch(result -> result.hasWarning(code));
    }

    private boolean hasConsecutiveWarnings(WarningCode code) {
        return IntStream.range(1, results.size())
                .anyMatch(i ->
                        results.get(i - 1).hasWarning(code) && results.get(i).hasWarning(code));
    }
}
