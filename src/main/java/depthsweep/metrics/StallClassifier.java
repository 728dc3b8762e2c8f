package depthsweep.metrics;

import depthsweep.samplelog.entry.RequestTiming;
import depthsweep.samplelog.entry.Sample;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Detects attempts slowed by a stall or a first-run compilation. Interference never increases a rate. */
public final class StallClassifier {
    /** The minimum fraction by which a stall lengthens a phase. */
    private static final double MIN_EXCESS_FRACTION = 0.15;

    /** A shorter delay is normal scheduling latency. */
    private static final double MIN_EXCESS_MS = 25;

    /** A selected run gets a warning if it is stalled relative to the fastest run's rate divided by this factor. */
    private static final double SLOW_RUN_FACTOR = 1.5;

    /** Without speculation, few chunks contain more than one token. */
    private static final double MAX_TOKENS_PER_CHUNK = 1.5;

    private StallClassifier() {}

    /** Whether the batch is significantly slower than {@code referenceRate}, or has one outlying gap. */
    public static boolean isStalled(Phase phase, List<Sample> batch, @Nullable Double referenceRate) {
        return measureStallMs(phase, batch, referenceRate) > 0;
    }

    /** The time that a stall added to the phase; 0 if there was none. */
    static double measureStallMs(Phase phase, List<Sample> batch, @Nullable Double referenceRate) {
        Double rate = phase.computeRate(batch);
        if (rate == null) {
            return 0;
        }
        double durationMs = phase.countTokens(batch) * 1e3 / rate;
        double excessMs =
                referenceRate != null && isComparable(phase, batch) ? durationMs * (1 - rate / referenceRate) : 0;
        // With several clients, one's prefill is a pause in the others' streams.
        if (phase == Phase.DECODE && batch.size() == 1 && !RequestMetrics.isServerTimed(batch.getFirst())) {
            excessMs = Math.max(excessMs, measureMaxPauseMs(batch.getFirst().timing()));
        }
        return excessMs >= Math.max(MIN_EXCESS_MS, MIN_EXCESS_FRACTION * (durationMs - excessMs)) ? excessMs : 0;
    }

    /** The lowest rate among the runs other than that at {@code index}; null if there is none to compare with. */
    public static @Nullable Double findSlowestOtherRate(Phase phase, List<List<Sample>> runs, int index) {
        List<List<Sample>> otherRuns = new ArrayList<>(runs);
        otherRuns.remove(index);
        double[] rates = listRates(phase, otherRuns);
        return rates.length == 0 ? null : rates[0];
    }

    /** Whether one of the runs is far slower than another. */
    static boolean hasSlowRun(Phase phase, List<List<Sample>> runs) {
        double[] rates = listRates(phase, runs);
        return rates.length > 1
                && runs.stream().anyMatch(run -> isStalled(phase, run, rates[rates.length - 1] / SLOW_RUN_FACTOR));
    }

    /** Ascending; empty if the runs' rates cannot be compared. */
    private static double[] listRates(Phase phase, List<List<Sample>> runs) {
        if (!runs.stream().allMatch(run -> isComparable(phase, run))) {
            return new double[0];
        }
        List<Double> rates = Lists.mapNonNull(runs, phase::computeRate);
        return rates.stream().mapToDouble(Double::doubleValue).sorted().toArray();
    }

    /** Under speculation, reported or not, the decode rate depends on the text, which differs between runs. */
    public static boolean isComparable(Phase phase, List<Sample> batch) {
        return phase == Phase.PREFILL || batch.stream().noneMatch(StallClassifier::isPossiblySpeculative);
    }

    private static boolean isPossiblySpeculative(Sample sample) {
        RequestTiming timing = sample.timing();
        Integer drafted = sample.counts().drafted();
        boolean hasLargeChunks = timing.sumTokens() > MAX_TOKENS_PER_CHUNK * timing.chunkMicros().length;
        return drafted != null ? drafted > 0 : hasLargeChunks && !RequestMetrics.isServerTimed(sample);
    }

    /** By how much the longest gap between chunks exceeds the second longest. */
    private static double measureMaxPauseMs(RequestTiming timing) {
        long[] arrivals = timing.chunkMicros();
        long maxGap = 0;
        long secondMaxGap = 0;
        for (int i = 1; i < arrivals.length; i++) {
            // A chunk of several tokens took several steps.
            long gap = Math.round((arrivals[i] - arrivals[i - 1]) / Math.max(1.0, timing.chunkTokens()[i]));
            secondMaxGap = Math.max(secondMaxGap, Math.min(maxGap, gap));
            maxGap = Math.max(maxGap, gap);
        }
        return secondMaxGap == 0 ? 0 : (maxGap - secondMaxGap) / 1e3;
    }
}
