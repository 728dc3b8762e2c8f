package depthsweep.metrics;

import depthsweep.samplelog.entry.RequestTiming;
import depthsweep.samplelog.entry.Sample;
import depthsweep.series.Series;
import java.util.Arrays;
import java.util.List;
import java.util.stream.DoubleStream;

/** A batch's chunk arrivals on one clock, with the cumulative token count, excluding each request's first chunk. */
record TokenTimeline(long[] micros, double[] cumulativeTokens) {
    /** The minimum window over which a rate is computed. */
    static final double WINDOW_MICROS = 1e6;

    static TokenTimeline of(List<Sample> batch) {
        long[] micros = batch.size() == 1
                ? batch.getFirst().timing().chunkMicros()
                : batch.stream()
                        .map(Sample::timing)
                        .flatMapToLong(timing ->
                                Arrays.stream(timing.chunkMicros()).map(offset -> offset + timing.sentUnixMicros()))
                        .sorted()
                        .distinct()
                        .toArray();
        double[] tokens = new double[micros.length];
        for (Sample sample : batch) {
            RequestTiming timing = sample.timing();
            long originMicros = batch.size() == 1 ? 0 : timing.sentUnixMicros();
            for (int i = 1; i < timing.chunkMicros().length; i++) {
                tokens[Arrays.binarySearch(micros, originMicros + timing.chunkMicros()[i])] += timing.chunkTokens()[i];
            }
        }
        for (int i = 1; i < tokens.length; i++) {
            tokens[i] += tokens[i - 1];
        }
        return new TokenTimeline(micros, tokens);
    }

    /** The maximum rate over any window; 0 if the chunks span less than {@link #WINDOW_MICROS}. */
    double findPeakRate() {
        double peakRate = 0;
        int minEnd = 0;
        for (int from = 0; from < micros.length; from++) {
            while (minEnd < micros.length && micros[minEnd] - micros[from] < WINDOW_MICROS) {
                minEnd++;
            }
            // A longer window splits into two valid windows, one of which has at least the same rate.
            for (int to = minEnd; to < micros.length && micros[to] - micros[minEnd] < WINDOW_MICROS; to++) {
                peakRate = Math.max(peakRate, computeRate(from, to));
            }
        }
        return peakRate;
    }

    /** The rate in each consecutive window. */
    Series.ThroughputTimeSeries toTimeSeries(int depth) {
        DoubleStream.Builder seconds = DoubleStream.builder();
        DoubleStream.Builder rates = DoubleStream.builder();
        int from = 0;
        for (int to = 1; to < micros.length; to++) {
            if (micros[to] - micros[from] >= WINDOW_MICROS) {
                seconds.add(((micros[from] - micros[0]) + (micros[to] - micros[0])) / 2e6);
                rates.add(computeRate(from, to));
                from = to;
            }
        }
        return new Series.ThroughputTimeSeries(
                depth, seconds.build().toArray(), rates.build().toArray());
    }

    private double computeRate(int from, int to) {
        return (cumulativeTokens[to] - cumulativeTokens[from]) * 1e6 / (micros[to] - micros[from]);
    }
}
