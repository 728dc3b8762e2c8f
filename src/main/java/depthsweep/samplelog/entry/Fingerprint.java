package depthsweep.samplelog.entry;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalDouble;
import java.util.function.ToDoubleBiFunction;
import java.util.stream.IntStream;
import org.apache.commons.lang3.ArrayUtils;

/**
 * The next-token distributions of fixed prompts, which depend on the weights, the KV type and the RoPE parameters.
 *
 * @param distributions one per prompt; empty where the server returned no logprobs
 * @param deterministic whether an unchanged server reproduces them exactly
 */
public record Fingerprint(
        @JsonProperty("distributions") List<TopLogprobs> distributions,
        @JsonProperty("deterministic") boolean deterministic) {
    /** The maximum distance caused by rounding logprobs in JSON. */
    public static final double ROUNDING_TOLERANCE = 1e-4;

    /** The maximum distance caused by different kernels or batch sizes. docs/snapshots.md has the measurements. */
    public static final double KERNEL_TOLERANCE = 0.2;

    /** Unrelated weights share almost no top tokens, and a coarse KV type still shares most. */
    private static final double MIN_RELATED_OVERLAP = 0.2;

    public Fingerprint {
        distributions = List.copyOf(distributions);
    }

    /** The mean absolute logprob difference in nats, as the median over the prompts that both have logprobs for. */
    public OptionalDouble computeDistance(Fingerprint other) {
        return computeMedian(other, Fingerprint::computeMeanDifference);
    }

    public boolean isUnrelatedTo(Fingerprint other) {
        return computeMedian(other, Fingerprint::computeOverlap).orElse(1) < MIN_RELATED_OVERLAP;
    }

    private OptionalDouble computeMedian(Fingerprint other, ToDoubleBiFunction<TopLogprobs, TopLogprobs> metric) {
        double[] values = IntStream.range(0, Math.min(distributions.size(), other.distributions.size()))
                .filter(i -> distributions.get(i).hasTokens()
                        && other.distributions.get(i).hasTokens())
                .mapToDouble(i -> metric.applyAsDouble(distributions.get(i), other.distributions.get(i)))
                .sorted()
                .toArray();
        return values.length == 0
                ? OptionalDouble.empty()
                : OptionalDouble.of((values[(values.length - 1) / 2] + values[values.length / 2]) / 2);
    }

    private static double computeOverlap(TopLogprobs first, TopLogprobs second) {
        long sharedCount = Arrays.stream(first.tokens())
                .filter(token -> ArrayUtils.contains(second.tokens(), token))
                .count();
        return sharedCount / (double) Math.min(first.tokens().length, second.tokens().length);
    }

    /** Logprobs are clamped to the higher of the two lists' last entries, below which one list has no information. */
    private static double computeMeanDifference(TopLogprobs first, TopLogprobs second) {
        double floor = Math.max(getLastLogprob(first), getLastLogprob(second));
        return Arrays.stream(ArrayUtils.addAll(first.tokens(), second.tokens()))
                .distinct()
                .mapToDouble(token ->
                        Math.abs(getClampedLogprob(first, token, floor) - getClampedLogprob(second, token, floor)))
                .average()
                .orElseThrow();
    }

    private static double getLastLogprob(TopLogprobs distribution) {
        return distribution.logprobs()[distribution.logprobs().length - 1];
    }

    private static double getClampedLogprob(TopLogprobs distribution, int token, double floor) {
        int index = ArrayUtils.indexOf(distribution.tokens(), token);
        return index < 0 ? floor : Math.max(floor, distribution.logprobs()[index]);
    }
}
