package depthsweep.engine.validate;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import depthsweep.samplelog.entry.Fault;
import depthsweep.samplelog.entry.RequestTiming;
import depthsweep.samplelog.entry.TestCase;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Infers cache faults from prefill time, for responses without a cached count. A probe that takes over 1.4 or under 0.6
 * times the expected time is rejected, unless the next attempt, with new text after a new fill, is within 20% of it,
 * which indicates a real speed change.
 */
public final class TimingCacheVerifier {
    private static final double MAX_TIME_RATIO = 1.4;
    private static final double MIN_TIME_RATIO = 0.6;
    private static final double REPEAT_TOLERANCE = 0.2;
    private static final double NOISE_MS = 5;

    /** Keyed by pp, then by depth. */
    private final Map<Integer, NavigableMap<Integer, Double>> acceptedPrefillMs = new HashMap<>();

    private final Map<TestCase, Double> unconfirmedPrefillMs = new HashMap<>();
    private final @Nullable Double warmUpMsPerToken;

    /** {@code warmUpMsPerToken} is null for concurrent clients, whose speed the warm-up does not predict. */
    public TimingCacheVerifier(@Nullable Double warmUpMsPerToken) {
        this.warmUpMsPerToken = warmUpMsPerToken;
    }

    /** Returns the fault, or null. {@code fillMsPerToken}, midway from the last depth, extends the upper bound. */
    public @Nullable Fault verifyPrefillTime(TestCase testCase, double prefillMs, @Nullable Double fillMsPerToken) {
        NavigableMap<Integer, Double> acceptedByDepth =
                acceptedPrefillMs.computeIfAbsent(testCase.pp(), _ -> new TreeMap<>());
        Map.Entry<Integer, Double> previous = acceptedByDepth.floorEntry(testCase.depth());
        Fault fault = null;
        if (previous != null || warmUpMsPerToken != null) {
            double minExpectedMs =
                    previous == null ? requireNonNull(warmUpMsPerToken) * testCase.pp() : previous.getValue();
            boolean isNewDepth = previous == null || previous.getKey() < testCase.depth();
            double maxExpectedMs = isNewDepth && fillMsPerToken != null
                    ? Math.max(minExpectedMs, 2 * fillMsPerToken * testCase.pp() - minExpectedMs)
                    : minExpectedMs;
            if (testCase.depth() > 0 && prefillMs > MAX_TIME_RATIO * maxExpectedMs + NOISE_MS) {
                fault = Fault.CACHE_LOST;
            } else if (prefillMs < MIN_TIME_RATIO * minExpectedMs - NOISE_MS) {
                fault = Fault.UNEXPECTED_HIT;
            }
        }
        Double unconfirmedMs = unconfirmedPrefillMs.remove(testCase);
        boolean isConfirmed =
                unconfirmedMs != null && Math.abs(prefillMs - unconfirmedMs) <= REPEAT_TOLERANCE * unconfirmedMs;
        // Under 25% of the previous time is a cache hit even if it is reproducible.
        boolean isCertainHit =
                fault == Fault.UNEXPECTED_HIT && previous != null && prefillMs < 0.25 * previous.getValue();
        if (fault != null && (!isConfirmed || isCertainHit)) {
            unconfirmedPrefillMs.put(testCase, prefillMs);
            return fault;
        }
        acceptedByDepth.put(testCase.depth(), prefillMs);
        return null;
    }

    /** Whether a fill without a cached count was as fast as an accepted probe, so that cold estimates can use it. */
    public boolean isFillTimeExpected(int depth, double msPerToken) {
        return acceptedPrefillMs.entrySet().stream().anyMatch(entry -> {
            Map.Entry<Integer, Double> previous = entry.getValue().floorEntry(depth);
            double timeRatio = previous == null ? 0 : msPerToken * entry.getKey() / previous.getValue();
            return timeRatio > MIN_TIME_RATIO && timeRatio < MAX_TIME_RATIO;
        });
    }

    /** Returns the batch's maximum of the server's prefill time, or else TTFT, minus the overhead. */
    public static double computeMaxPrefillMs(List<ValidatedResponse> batch) {
        return batch.stream()
                .map(ValidatedResponse::timing)
                .mapToDouble(timing -> {
                    RequestTiming.Overhead overhead = timing.overhead();
                    return requireNonNullElse(timing.serverPrefillMs(), timing.getFirstTokenWaitMs())
                            - (overhead == null ? 0 : overhead.ms());
                })
                .max()
                .orElseThrow();
    }
}
