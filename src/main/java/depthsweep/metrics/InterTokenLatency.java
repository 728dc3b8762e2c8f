package depthsweep.metrics;

import depthsweep.samplelog.entry.Sample;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.function.LongConsumer;
import org.HdrHistogram.IntCountsHistogram;
import org.jspecify.annotations.Nullable;

/** The gaps between token-carrying chunks. The percentiles are within 1%, and the maximum is exact. */
public record InterTokenLatency(double p50Ms, double p99Ms, double maxMs) {
    /** Null if no sample has a valid decode phase. */
    public static @Nullable InterTokenLatency of(List<Sample> samples) {
        var gapStatistics = new LongSummaryStatistics();
        forEachGap(samples, gapStatistics);
        if (gapStatistics.getCount() == 0) {
            return null;
        }
        // Recording offsets from minGap keeps the histogram small, and a report creates one per request.
        long minGap = gapStatistics.getMin();
        long span = gapStatistics.getMax() - minGap;
        var histogram = new IntCountsHistogram(span + 2, 2);
        forEachGap(samples, gap -> histogram.recordValue(gap - minGap));
        return new InterTokenLatency(
                (minGap + Math.min(span, histogram.getValueAtPercentile(50))) / 1e3,
                (minGap + Math.min(span, histogram.getValueAtPercentile(99))) / 1e3,
                gapStatistics.getMax() / 1e3);
    }

    private static void forEachGap(List<Sample> samples, LongConsumer action) {
        for (Sample sample : samples) {
            if (Phase.DECODE.isValidIn(sample)) {
                long[] arrivals = sample.timing().chunkMicros();
                for (int i = 1; i < arrivals.length; i++) {
                    action.accept(arrivals[i] - arrivals[i - 1]);
                }
            }
        }
    }
}
