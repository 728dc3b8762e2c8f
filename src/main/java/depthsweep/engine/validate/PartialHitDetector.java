package depthsweep.engine.validate;

import depthsweep.metrics.RequestMetrics;
import depthsweep.prompt.TokenCountEstimator;
import depthsweep.samplelog.entry.TestCase;
import depthsweep.server.Prompt;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Detects a partial cache hit that affects only probes, on a server without a cached count. Prefill time is
 * proportional to the new tokens, so a full-size and a half-size probe reveal any fixed cost.
 */
public final class PartialHitDetector {
    private static final double NOISE_MS = 5;
    private static final int MAX_HALF_PROBE_COUNT = 3;

    /** The tokens that a request added to the prefix, and its prefill time minus the overhead. */
    public record PrefillMeasurement(int tokenCount, double prefillMs) {
        public static PrefillMeasurement of(List<ValidatedResponse> batch, int prefixTokens, double overheadMs) {
            double prefillMs = TimingCacheVerifier.computeMaxPrefillMs(batch) - overheadMs;
            return new PrefillMeasurement(batch.getFirst().getPromptTokens() - prefixTokens, prefillMs);
        }

        /** Interference only increases the time, so the minimum is the best estimate. */
        public PrefillMeasurement selectFaster(@Nullable PrefillMeasurement other) {
            return other != null && other.prefillMs < prefillMs ? other : this;
        }
    }

    public interface HalfProbeSender {
        /** Returns null if the request failed. {@code index} counts the test case's half probes from 0. */
        @Nullable
        PrefillMeasurement sendHalfProbe(int index) throws InterruptedException;
    }

    /** The fastest probe of each size for one test case. */
    private static final class FastestProbes {
        @Nullable
        PrefillMeasurement full;

        @Nullable
        PrefillMeasurement half;

        int halfProbeCount;
    }

    private final Map<TestCase, FastestProbes> fastestByTestCase = new HashMap<>();

    /** The fixed time at depth 0, where no cache miss is possible, so it is the cost of the smaller batch. */
    private final Map<Integer, Double> fixedMsByPp = new HashMap<>();

    /** Returns {@code probe} without the second half of its new tokens. */
    public static Prompt createHalfProbe(Prompt prefix, Prompt probe) {
        return switch (probe) {
            case Prompt.Tokens(int[] ids) ->
                new Prompt.Tokens(Arrays.copyOf(ids, (((Prompt.Tokens) prefix).ids().length + ids.length) / 2));
            case Prompt.Text(String text) -> {
                int length = (((Prompt.Text) prefix).text().length() + text.length()) / 2;
                yield new Prompt.Text(text.substring(0, TokenCountEstimator.findWordEnd(text, length)));
            }
        };
    }

    public boolean isCalibrated() {
        return !fixedMsByPp.isEmpty();
    }

    /** Records the fixed time from the two probes at depth 0. */
    public void calibrate(int pp, PrefillMeasurement full, PrefillMeasurement half) {
        fixedMsByPp.put(pp, Math.max(0, computeFixedMs(full, half)));
    }

    private static double computeFixedMs(PrefillMeasurement full, PrefillMeasurement half) {
        int extraTokens = full.tokenCount() - half.tokenCount();
        return extraTokens <= 0
                ? 0
                : full.prefillMs() - (full.prefillMs() - half.prefillMs()) * full.tokenCount() / extraTokens;
    }

    /** Returns true if the probe's fixed time is no more than at depth 0, within the tolerance of pp. */
    public boolean isFullHit(TestCase testCase, PrefillMeasurement probe, HalfProbeSender sender)
            throws InterruptedException {
        FastestProbes fastest = fastestByTestCase.computeIfAbsent(testCase, _ -> new FastestProbes());
        PrefillMeasurement full = probe.selectFaster(fastest.full);
        fastest.full = full;
        double maxFixedMs = fixedMsByPp.getOrDefault(testCase.pp(), 0.0)
                + RequestMetrics.MAX_PREFILL_ERROR * full.prefillMs()
                + NOISE_MS;
        while (fastest.half == null || computeFixedMs(full, fastest.half) > maxFixedMs) {
            if (fastest.halfProbeCount == MAX_HALF_PROBE_COUNT) {
                return false;
            }
            PrefillMeasurement half = sender.sendHalfProbe(fastest.halfProbeCount++);
            fastest.half = half == null ? fastest.half : half.selectFaster(fastest.half);
        }
        return true;
    }
}
