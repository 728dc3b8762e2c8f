package depthsweep.metrics;

import static org.assertj.core.api.Assertions.assertThat;

import depthsweep.samplelog.entry.Measurement;
import depthsweep.samplelog.entry.OutputStats;
import depthsweep.samplelog.entry.RequestTiming;
import depthsweep.samplelog.entry.Sample;
import depthsweep.samplelog.entry.SampleId;
import depthsweep.samplelog.entry.TestCase;
import depthsweep.samplelog.entry.TokenCounts;
import depthsweep.samplelog.entry.Validation;
import depthsweep.series.Metric;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

/** Each fill takes 1 ms per token unless stated. */
class ColdPrefillEstimatorTest {
    private static Sample createSample(Sample.Role role, int from, int to, double prefillMs) {
        var id = new SampleId("", 0, 0, role, new TestCase(role == Sample.Role.PROBE ? from : to, 500, 1, 1), 0, 0, 0);
        long micros = Math.round(prefillMs * 1e3);
        var timing = new RequestTiming(0, micros, new long[] {micros}, new float[] {1}, micros, prefillMs, null, null);
        var output = new OutputStats(null, 0, 0, null, OutputStats.OutputClass.NORMAL);
        var counts = new TokenCounts(to, from, to - from, 1, null, null);
        return new Sample(id, new Measurement(counts, timing, output, null), Validation.VALID);
    }

    private static Sample createFill(int from, int to) {
        return createSample(Sample.Role.FILL, from, to, to - from);
    }

    /** The cold prefill time of a probe of 500 tokens and 2,000 ms at {@code depth}, after {@code earlier}. */
    private static @Nullable Double estimateMs(int depth, Sample... earlier) {
        Sample probe = createSample(Sample.Role.PROBE, depth, depth + 500, 2000);
        List<Sample> samples =
                Stream.concat(Stream.of(earlier), Stream.of(probe)).toList();
        Map<Metric, Double> metrics = new ColdPrefillEstimator(samples, List.of(probe)).estimateProbe(probe);
        return metrics == null ? null : metrics.get(Metric.EST_PPT);
    }

    @Test
    void sumsFillsAndProbe() {
        assertThat(estimateMs(3000, createFill(0, 1000), createSample(Sample.Role.FILL, 1000, 3000, 5000)))
                .isEqualTo(8000);
    }

    @Test
    void interpolatesWhereFillOverlapsEarlierTokens() {
        assertThat(estimateMs(2000, createFill(0, 1000), createSample(Sample.Role.FILL, 500, 2000, 3000)))
                .isEqualTo(5500);
    }

    @Test
    void ignoresTokensThatAreProcessedAgain() {
        assertThat(estimateMs(1000, createFill(0, 1000), createSample(Sample.Role.FILL, 0, 1000, 3000)))
                .isEqualTo(3000);
    }

    @Test
    void extrapolatesOverGapOfAtMost128Tokens() {
        assertThat(estimateMs(2000, createFill(0, 1000), createFill(1128, 2000)))
                .isEqualTo(4000);
        assertThat(estimateMs(2000, createFill(0, 1000), createFill(1129, 2000)))
                .isNull();
    }

    @Test
    void omitsEstimateUntilRestoredCacheIsRefilled() {
        Sample restore = createSample(Sample.Role.RESTORE, 999, 1000, 1);

        assertThat(estimateMs(1000, createFill(0, 1000), restore)).isNull();
        assertThat(estimateMs(1000, restore, createFill(0, 1000))).isEqualTo(3000);
    }

    @Test
    void omitsEstimateIfFillIsSlowerThanProbeAtItsDepth() {
        assertThat(estimateMs(1000, createSample(Sample.Role.FILL, 0, 1000, 8000)))
                .isNull();
    }
}
