package depthsweep.metrics;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import depthsweep.samplelog.entry.HardwareMetrics;
import depthsweep.samplelog.entry.RequestTiming;
import depthsweep.samplelog.entry.Sample;
import depthsweep.samplelog.entry.TokenCounts;
import depthsweep.series.Series;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.stream.DoubleStream;
import org.jspecify.annotations.Nullable;

/** Metrics of requests and concurrent batches. Each is null if a fault invalidates it or an input is missing. */
public final class RequestMetrics {
    /** The maximum relative uncertainty of a prefill time. */
    public static final double MAX_PREFILL_ERROR = 0.05;

    private RequestMetrics() {}

    public static @Nullable Double getTtfrMs(RequestTiming timing) {
        Long micros = timing.firstResponseMicros();
        return micros == null ? null : micros / 1e3;
    }

    public static @Nullable Double getTtftMs(RequestTiming timing) {
        return timing.chunkMicros().length == 0 ? null : timing.chunkMicros()[0] / 1e3;
    }

    /** The time to prefill the {@code processed} tokens at the measured rate. */
    public static @Nullable Double computePrefillMs(TokenCounts counts, RequestTiming timing) {
        Integer processed = counts.processed();
        if (processed == null || processed <= 0 || processed > requireNonNullElse(counts.prompt(), 0)) {
            return null;
        }
        boolean isServerTimed = timing.serverPrefillMs() != null;
        Double ms = isServerTimed ? ServerClock.verifyDuration(timing.serverPrefillMs(), timing) : getTtftMs(timing);
        RequestTiming.Overhead overhead = timing.overhead();
        if (ms != null && overhead != null) {
            ms = subtractOverhead(ms, overhead, processed, isServerTimed ? 0 : timing.chunkTokens()[0] - 1);
        }
        return isServerTimed || overhead != null ? ms : null;
    }

    /** est_ppt: the prefill time, limited to the TTFT since it extrapolates over the tokens in the overhead. */
    public static @Nullable Double computeEstPptMs(Sample sample) {
        Double ms = computePrefillMs(sample);
        return ms == null ? null : Math.min(ms, sample.timing().getFirstTokenWaitMs());
    }

    /** {@code decodedTokens} is the number of tokens after the first that were generated within {@code waitMs}. */
    private static @Nullable Double subtractOverhead(
            double waitMs, RequestTiming.Overhead overhead, int processed, double decodedTokens) {
        Double knownPassMs = overhead.passMs();
        if (processed <= overhead.tokens() || (decodedTokens >= 1 && knownPassMs == null)) {
            return null;
        }
        // An unknown forward pass takes between 0 and the whole overhead.
        double passMs = knownPassMs == null ? overhead.ms() / 2 : Math.min(knownPassMs, overhead.ms());
        double errorMs = overhead.uncertaintyMs() + (knownPassMs == null ? passMs : 0);
        double ms = waitMs - overhead.ms() + passMs - decodedTokens * requireNonNullElse(knownPassMs, 0.0);
        return ms > 0 && errorMs <= MAX_PREFILL_ERROR * ms ? ms * processed / (processed - overhead.tokens()) : null;
    }

    /** An upper bound on the time spent reprocessing the prefix; 0 if the cached token count is known. */
    static double estimateReprocessingMs(Sample sample) {
        RequestTiming.Overhead overhead = sample.timing().overhead();
        boolean hasCachedCount = sample.counts().cached() != null;
        return hasCachedCount || overhead == null ? 0 : overhead.ms() - requireNonNullElse(overhead.passMs(), 0.0);
    }

    /** {@code sample} must be usable. */
    static int getPromptTokens(Sample sample) {
        return requireNonNull(sample.counts().prompt());
    }

    public static @Nullable Double computePrefillMs(Sample sample) {
        return Phase.PREFILL.isValidIn(sample) ? computePrefillMs(sample.counts(), sample.timing()) : null;
    }

    public static @Nullable Double computePrefillRate(Sample sample) {
        Double ms = computePrefillMs(sample);
        return ms == null ? null : requireNonNull(sample.counts().processed()) * 1e3 / ms;
    }

    public static @Nullable DecodeInterval getDecodeInterval(Sample sample) {
        return Phase.DECODE.isInvalidatedByAny(sample.faults()) ? null : DecodeInterval.of(sample.timing());
    }

    public static @Nullable Double computeDecodeRate(Sample sample) {
        return computeTotalDecodeRate(List.of(sample));
    }

    /** Whether the decode rate is by the server's clock, so that chunk arrival times reflect only delivery. */
    public static boolean isServerTimed(Sample sample) {
        DecodeInterval interval = getDecodeInterval(sample);
        return interval != null && interval.timeSource() == DecodeInterval.TimeSource.SERVER;
    }

    /** For a concurrent batch, all processed tokens divided by the time until the last prefill ended. */
    static @Nullable Double computeTotalPrefillRate(List<Sample> batch) {
        if (batch.size() == 1) {
            return computePrefillRate(batch.getFirst());
        }
        var instants = new DoubleSummaryStatistics();
        double tokens = 0;
        double reprocessingMs = 0;
        for (Sample sample : batch) {
            Double prefillMs = computePrefillMs(sample);
            Double firstTokenMicros = findFirstTokenMicros(sample);
            if (prefillMs == null || firstTokenMicros == null) {
                return null;
            }
            tokens += requireNonNull(sample.counts().processed());
            double sentMicros = getSentMicros(sample, batch);
            instants.accept(sentMicros);
            instants.accept(sentMicros + Math.max(firstTokenMicros, prefillMs * 1e3));
            if (sample.testCase().depth() > 0) {
                reprocessingMs = Math.max(reprocessingMs, estimateReprocessingMs(sample));
            }
        }
        double micros = instants.getMax() - instants.getMin();
        return reprocessingMs * 1e3 > MAX_PREFILL_ERROR * micros ? null : tokens * 1e6 / micros;
    }

    /** When the first token was generated. Null if it may have been buffered until later tokens were. */
    private static @Nullable Double findFirstTokenMicros(Sample sample) {
        RequestTiming timing = sample.timing();
        long[] arrivals = timing.chunkMicros();
        DecodeInterval interval = getDecodeInterval(sample);
        if (interval != null || arrivals.length == 0) {
            return interval == null ? null : interval.startMicros();
        }
        // A client-side prefill time was computed from this arrival, which therefore was not buffered.
        if (timing.serverPrefillMs() == null || timing.sumTokens() <= 1) {
            return (double) arrivals[0];
        }
        Double decodeMs = ServerClock.verifyDuration(timing.serverDecodeMs(), timing);
        return decodeMs == null ? null : arrivals[arrivals.length - 1] - decodeMs * 1e3;
    }

    /** Relative to the batch's first request, to preserve precision in a double. */
    private static double getSentMicros(Sample sample, List<Sample> batch) {
        Sample first = batch.getFirst();
        return (double) (sample.timing().sentUnixMicros() - first.timing().sentUnixMicros());
    }

    /** The interval from the batch's first token to its last. Null unless every request has a decode rate. */
    private static @Nullable DecodeInterval mergeDecodeIntervals(List<Sample> batch) {
        var instants = new DoubleSummaryStatistics();
        double tokenCount = 0;
        DecodeInterval.TimeSource timeSource = DecodeInterval.TimeSource.STREAM;
        for (Sample sample : batch) {
            DecodeInterval interval = getDecodeInterval(sample);
            if (interval == null || batch.size() == 1) {
                return interval;
            }
            instants.accept(getSentMicros(sample, batch) + interval.startMicros());
            instants.accept(getSentMicros(sample, batch) + interval.getEndMicros());
            tokenCount += interval.tokenCount();
            timeSource = interval.timeSource() == DecodeInterval.TimeSource.SERVER ? interval.timeSource() : timeSource;
        }
        return new DecodeInterval(instants.getMin(), instants.getMax() - instants.getMin(), tokenCount, timeSource);
    }

    static @Nullable Double computeTotalDecodeRate(List<Sample> batch) {
        DecodeInterval interval = mergeDecodeIntervals(batch);
        return interval == null ? null : interval.getTokensPerSecond();
    }

    /** The maximum rate over a window of at least 1 s or over the whole decode phase, so never below the mean rate. */
    public static @Nullable Double computePeakRate(List<Sample> batch) {
        DecodeInterval interval = mergeDecodeIntervals(batch);
        if (interval == null || interval.durationMicros() <= TokenTimeline.WINDOW_MICROS) {
            return interval == null ? null : interval.getTokensPerSecond();
        }
        if (interval.timeSource() == DecodeInterval.TimeSource.SERVER) {
            // The server reports only a total, and the stream's windows would measure delivery bursts.
            return null;
        }
        double peakRate = TokenTimeline.of(batch).findPeakRate();
        if (batch.size() > 1) {
            // A window's edges fall between the other streams' chunks, which can overcount each by one token.
            DoubleStream peaks = batch.stream().mapToDouble(sample -> requireNonNull(computePeakRate(List.of(sample))));
            peakRate = Math.min(peakRate, peaks.sum());
        }
        return Math.max(peakRate, interval.getTokensPerSecond());
    }

    /** The decode rate in windows of about 1 s; empty if the batch is timed by the server's clock. */
    public static Series.ThroughputTimeSeries computeTimeSeries(List<Sample> batch) {
        int depth = batch.getFirst().testCase().depth();
        return batch.stream().anyMatch(RequestMetrics::isServerTimed)
                ? new Series.ThroughputTimeSeries(depth, new double[0], new double[0])
                : TokenTimeline.of(batch).toTimeSeries(depth);
    }

    /** Generated tokens per joule of GPU energy, at the request's mean power. */
    public static @Nullable Double computeTokensPerJoule(List<Sample> batch) {
        HardwareMetrics hardware = batch.getFirst().measurement().hardware();
        Double watts = hardware == null ? null : hardware.meanPowerW();
        Double decodeRate = computeTotalDecodeRate(batch);
        return watts == null || watts <= 0 || decodeRate == null ? null : decodeRate / watts;
    }

    /** Whether one request started decoding only after another had finished. Each must have a decode rate. */
    static boolean isQueued(List<Sample> batch) {
        double lastStart = Double.NEGATIVE_INFINITY;
        double firstEnd = Double.POSITIVE_INFINITY;
        for (Sample sample : batch) {
            DecodeInterval interval = requireNonNull(getDecodeInterval(sample));
            lastStart = Math.max(lastStart, getSentMicros(sample, batch) + interval.startMicros());
            firstEnd = Math.min(firstEnd, getSentMicros(sample, batch) + interval.getEndMicros());
        }
        return firstEnd < lastStart;
    }
}
