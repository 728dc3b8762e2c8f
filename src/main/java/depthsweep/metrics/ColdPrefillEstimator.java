package depthsweep.metrics;

import static depthsweep.metrics.RequestMetrics.MAX_PREFILL_ERROR;
import static depthsweep.metrics.RequestMetrics.getPromptTokens;
import static depthsweep.metrics.StallClassifier.measureStallMs;
import static java.util.Objects.requireNonNull;

import depthsweep.samplelog.entry.Sample;
import depthsweep.samplelog.entry.TestCase;
import depthsweep.series.Metric;
import java.util.Collections;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Estimates metrics for an empty cache, by summing the requests that first processed each token of a prompt. */
final class ColdPrefillEstimator {
    /** Up to this many untimed tokens, such as a fidelity probe's, are timed at the rate of the next request. */
    private static final int MAX_GAP_TOKENS = 128;

    /** The number of leading tokens, such as BOS, that unrelated prompts may share. */
    private static final int MAX_SHARED_TOKENS = 8;

    /** A sum of prefill times, including {@code stallMs} of stalls. */
    private record Total(double ms, double stallMs) {}

    private final NavigableMap<Integer, Total> timeByPosition = new TreeMap<>(Map.of(0, new Total(0, 0)));
    private final Set<Sample> restoredCacheSamples = Collections.newSetFromMap(new IdentityHashMap<>());

    /** {@code probes} is the subset of {@code samples} selected for pp. */
    ColdPrefillEstimator(List<Sample> samples, List<Sample> probes) {
        Set<Sample> selected = Collections.newSetFromMap(new IdentityHashMap<>());
        selected.addAll(probes);
        Map<TestCase, Double> minRates = new HashMap<>();
        for (Sample probe : probes) {
            Double rate = RequestMetrics.computePrefillRate(probe);
            if (rate != null) {
                minRates.merge(probe.testCase(), rate, Math::min);
            }
        }
        boolean isRestored = false;
        for (Sample sample : samples) {
            if (sample.testCase().concurrency() > 1) {
                continue;
            }
            isRestored = sample.role() == Sample.Role.RESTORE || (isRestored && !isUncachedPrefill(sample));
            Double ms = RequestMetrics.computePrefillMs(sample);
            boolean extendsPrefix = sample.role() == Sample.Role.FILL || sample.role() == Sample.Role.PROBE;
            if (isRestored) {
                restoredCacheSamples.add(sample);
            } else if (ms != null && extendsPrefix) {
                // A fill is never repeated, so its reference rate is that of the slowest probe at its depth.
                double stallMs = measureStallMs(Phase.PREFILL, List.of(sample), minRates.get(sample.testCase()));
                boolean isReplaced = stallMs > 0 && sample.role() == Sample.Role.PROBE && !selected.contains(sample);
                if (!isReplaced) {
                    addSegment(getStartPosition(sample), getPromptTokens(sample), ms, stallMs);
                }
            }
        }
    }

    private static boolean isUncachedPrefill(Sample sample) {
        Integer cached = sample.counts().cached();
        return cached != null && cached <= MAX_SHARED_TOKENS && sample.isUsable();
    }

    /** The prefill metrics of {@code probe} from an empty cache; null if they cannot be derived. */
    @Nullable
    Map<Metric, Double> estimateProbe(Sample probe) {
        Double ownMs = RequestMetrics.computePrefillMs(probe);
        Double prefixMs = ownMs == null ? null : estimateMs(getStartPosition(probe), probe);
        return ownMs == null || prefixMs == null ? null : computeMetrics(probe, prefixMs, ownMs);
    }

    /** The same for a sample whose whole prompt was cached; empty if they cannot be derived. */
    Map<Metric, Double> estimateContextLoad(Sample sample) {
        Double ms = estimateMs(getPromptTokens(sample), sample);
        return ms == null || ms == 0 ? Map.of() : computeMetrics(sample, ms, 0);
    }

    private static Map<Metric, Double> computeMetrics(Sample sample, double prefixMs, double ownMs) {
        Map<Metric, Double> values = new EnumMap<>(Metric.class);
        values.put(Metric.PP, getPromptTokens(sample) * 1e3 / (prefixMs + ownMs));
        values.put(Metric.EST_PPT, prefixMs + ownMs);
        Double ttft = RequestMetrics.getTtftMs(sample.timing());
        Double ttfr = RequestMetrics.getTtfrMs(sample.timing());
        double errorMs = estimateDoubleCountedMs(sample, prefixMs, ownMs);
        if (ttft != null && ttfr != null && errorMs <= MAX_PREFILL_ERROR * (prefixMs + ttft)) {
            // A chat template's tokens are in ownMs, but in the TTFT only if they were not cached.
            values.put(Metric.E2E_TTFT, prefixMs + Math.max(ttft, ownMs));
            // A first chunk that precedes the prefill does not depend on the prefill time.
            if (ttfr > 0.9 * ttft) {
                values.put(Metric.TTFR, prefixMs + ttfr);
            }
        }
        return values;
    }

    /** The TTFT includes any reprocessed block of the prefix, which {@code prefixMs} may already include. */
    private static double estimateDoubleCountedMs(Sample sample, double prefixMs, double ownMs) {
        if (sample.counts().cached() == null && sample.timing().overhead() != null) {
            return prefixMs == 0 ? 0 : RequestMetrics.estimateReprocessingMs(sample);
        }
        Integer processed = sample.counts().processed();
        return ownMs > 0 ? 0 : processed == null ? prefixMs : prefixMs * processed / getPromptTokens(sample);
    }

    /** Null if {@code sample} used a restored cache, or stalls exceed the maximum error of the sum. */
    private @Nullable Double estimateMs(int position, Sample sample) {
        Total total = restoredCacheSamples.contains(sample) ? null : interpolate(position);
        return total == null || total.stallMs() > MAX_PREFILL_ERROR * total.ms() ? null : total.ms();
    }

    /** The position of the first processed token. {@code sample} must have a prefill time. */
    private static int getStartPosition(Sample sample) {
        return getPromptTokens(sample) - requireNonNull(sample.counts().processed());
    }

    private void addSegment(int from, int to, double ms, double stallMs) {
        int lastPosition = timeByPosition.lastKey();
        int gap = Math.max(0, from - lastPosition);
        if (to > lastPosition && gap <= Math.min(MAX_GAP_TOKENS, to - from)) {
            Total before = requireNonNull(interpolate(from - gap));
            double segmentMs = ms * (to - from + gap) / (to - from);
            timeByPosition.put(to, new Total(before.ms() + segmentMs, before.stallMs() + stallMs));
        }
    }

    /** Null beyond the last token that a contiguous sequence of requests processed. */
    private @Nullable Total interpolate(int position) {
        Map.Entry<Integer, Total> above = timeByPosition.ceilingEntry(position);
        if (above == null || above.getKey() == position) {
            return above == null ? null : above.getValue();
        }
        Map.Entry<Integer, Total> below = requireNonNull(timeByPosition.floorEntry(position));
        double fraction = (position - below.getKey()) / (double) (above.getKey() - below.getKey());
        Total low = below.getValue();
        Total high = above.getValue();
        double stallMs = low.stallMs() + fraction * (high.stallMs() - low.stallMs());
        return new Total(low.ms() + fraction * (high.ms() - low.ms()), stallMs);
    }
}
