package depthsweep.metrics;

import static java.util.Objects.requireNonNull;

import depthsweep.samplelog.entry.Sample;
import depthsweep.series.Series;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Per-request metrics beyond those in {@link RequestMetrics}. Each is null if it is invalid or lacks an input. */
public final class RequestDetails {
    private RequestDetails() {}

    public static double getWallMs(Sample sample) {
        return sample.timing().endMicros() / 1e3;
    }

    /** The duration from which the decode rate is computed. */
    public static @Nullable Double computeDecodeMs(Sample sample) {
        DecodeInterval interval = RequestMetrics.getDecodeInterval(sample);
        return interval == null ? null : interval.durationMicros() / 1e3;
    }

    public static @Nullable Double computePeakRate(Sample sample) {
        return RequestMetrics.computePeakRate(List.of(sample));
    }

    /** Null for concurrent requests, whose power cannot be attributed to one of them. */
    public static @Nullable Double computeTokensPerJoule(Sample sample) {
        return sample.testCase().concurrency() == 1 ? RequestMetrics.computeTokensPerJoule(List.of(sample)) : null;
    }

    /** Accepted tokens divided by drafted tokens. */
    public static @Nullable Double computeAcceptanceRate(@Nullable Number drafted, @Nullable Number accepted) {
        return drafted == null || accepted == null || drafted.longValue() == 0
                ? null
                : accepted.doubleValue() / drafted.doubleValue();
    }

    public static @Nullable Integer countContentTokens(Sample sample) {
        Integer generated = sample.counts().generated();
        Integer reasoning = sample.output().reasoningTokens();
        if (reasoning == null) {
            return sample.output().reasoningChars() == 0 ? generated : null;
        }
        return generated == null ? null : Math.max(0, generated - reasoning);
    }

    /** Pairs of seconds since the first token and rate, about 1 s apart; one pair for a shorter decode phase. */
    public static List<double[]> computeRateOverTime(List<Sample> batch) {
        Series.ThroughputTimeSeries timeSeries = RequestMetrics.computeTimeSeries(batch);
        if (timeSeries.seconds().length == 0) {
            double midpointSeconds = requireNonNull(computeDecodeMs(batch.getFirst())) / 2e3;
            return List.of(new double[] {midpointSeconds, requireNonNull(Phase.DECODE.computeRate(batch))});
        }
        return IntStream.range(0, timeSeries.seconds().length)
                .mapToObj(i -> new double[] {timeSeries.seconds()[i], timeSeries.tokensPerSecond()[i]})
                .toList();
    }
}
