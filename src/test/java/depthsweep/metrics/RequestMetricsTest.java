package depthsweep.metrics;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import depthsweep.samplelog.entry.Measurement;
import depthsweep.samplelog.entry.OutputStats;
import depthsweep.samplelog.entry.RequestTiming;
import depthsweep.samplelog.entry.Sample;
import depthsweep.samplelog.entry.SampleId;
import depthsweep.samplelog.entry.TestCase;
import depthsweep.samplelog.entry.TokenCounts;
import depthsweep.samplelog.entry.Validation;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.RepetitionInfo;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tests the metric arithmetic on fixed arrival times. */
class RequestMetricsTest {
    private static final TokenCounts PROBE = new TokenCounts(6144, 4096, 2048, 32, null, null);

    private static RequestTiming createTiming(
            long sentMicros,
            long[] arrivals,
            float firstChunkTokens,
            @Nullable Double decodeMs,
            RequestTiming.@Nullable Overhead overhead) {
        float[] tokens = new float[arrivals.length];
        Arrays.fill(tokens, 1);
        tokens[0] = firstChunkTokens;
        return new RequestTiming(
                sentMicros, arrivals[0], arrivals, tokens, arrivals[arrivals.length - 1], null, decodeMs, overhead);
    }

    private static long[] createArrivals(long gapMicros, int chunkCount) {
        return LongStream.range(0, chunkCount)
                .map(i -> 1_000_000 + i * gapMicros)
                .toArray();
    }

    private static Sample createSample(RequestTiming timing) {
        var id = new SampleId("", 0, 0, Sample.Role.PROBE, new TestCase(4096, 2048, 32, 1), 0, 0, 0);
        var output = new OutputStats(null, 0, 0, null, OutputStats.OutputClass.NORMAL);
        return new Sample(id, new Measurement(PROBE, timing, output, null), Validation.VALID);
    }

    @Test
    void excludesFirstChunkFromDecodeRate() {
        assertThat(RequestMetrics.computeDecodeRate(
                        createSample(createTiming(0, createArrivals(20_000, 29), 4, null, null))))
                .isCloseTo(50, within(1e-9));
    }

    @Test
    void reportsMeanRateAsPeakOfSteadyStream() {
        assertThat(RequestMetrics.computePeakRate(
                        List.of(createSample(createTiming(0, createArrivals(85_000, 32), 1, null, null)))))
                .isCloseTo(1e6 / 85_000, within(1e-9));
    }

    @RepeatedTest(200)
    void findsPeakAmongWindowsOfAtLeastOneSecond(RepetitionInfo repetition) {
        var random = new SplittableRandom(repetition.getCurrentRepetition());
        List<Integer> gaps =
                random.ints(random.nextInt(1, 41), 1000, 600_001).boxed().toList();
        long[] arrivals = new long[gaps.size() + 1];
        for (int i = 0; i < gaps.size(); i++) {
            arrivals[i + 1] = arrivals[i] + gaps.get(i);
        }
        double expectedPeak = gaps.size() * 1e6 / arrivals[gaps.size()];
        for (int from = 0; from < arrivals.length; from++) {
            for (int to = from; to < arrivals.length; to++) {
                expectedPeak = arrivals[to] - arrivals[from] >= 1_000_000
                        ? Math.max(expectedPeak, (to - from) * 1e6 / (arrivals[to] - arrivals[from]))
                        : expectedPeak;
            }
        }
        assertThat(RequestMetrics.computePeakRate(List.of(createSample(createTiming(0, arrivals, 1, null, null)))))
                .isCloseTo(expectedPeak, within(1e-9));
    }

    /** From a CPU server that used every core: 31 tokens in one read and the last 3 ms later, an apparent 333 t/s. */
    @Test
    void usesServerClockForBufferedStream() {
        RequestTiming buffered = createTiming(0, createArrivals(3000, 2), 31, 10.0, null);
        assertThat(RequestMetrics.computeDecodeRate(createSample(buffered))).isCloseTo(3100, within(1e-9));
        assertThat(RequestMetrics.computePeakRate(List.of(createSample(buffered))))
                .isCloseTo(3100, within(1e-9));
    }

    @Test
    void usesArrivalTimesForConsistentlySlowerStream() {
        assertThat(RequestMetrics.computeDecodeRate(
                        createSample(createTiming(0, createArrivals(20_000, 32), 1, 310.0, null))))
                .isCloseTo(50, within(1e-9));
    }

    /** At 11.8 t/s, the speed at which the published turbo3 table ends. */
    @ParameterizedTest
    @ValueSource(ints = {0, 31})
    void ignoresOneLateChunkAtEitherEnd(int lateIndex) {
        long[] arrivals = createArrivals(85_000, 32);
        arrivals[lateIndex] += 400_000;
        Arrays.setAll(arrivals, i -> Math.max(arrivals[i], i == 0 ? 0 : arrivals[i - 1] + 30));
        Sample sample = createSample(createTiming(0, arrivals, 1, 31 * 85.0, null));

        assertThat(RequestMetrics.computeDecodeRate(sample)).isCloseTo(1e3 / 85, within(1e-9));
        assertThat(RequestMetrics.computePeakRate(List.of(sample))).isNull();
    }

    /** On a loaded machine, excluding such runs would select only the fast ones. */
    @Test
    void usesServerClockForFewLateChunksUnlessTheyRefuteIt() {
        assertThat(RequestMetrics.computeDecodeRate(
                        createSample(createTiming(0, createArrivals(60_000, 3), 30, 155.0, null))))
                .isCloseTo(200, within(1e-9));
        assertThat(RequestMetrics.computeDecodeRate(
                        createSample(createTiming(0, createArrivals(60_000, 3), 30, 31.0, null))))
                .isNull();
    }

    @Test
    void subtractsOverheadExceptOneForwardPass() {
        var overhead = new RequestTiming.Overhead(220, 5, 0, 20.0);
        assertThat(RequestMetrics.computePrefillMs(
                        PROBE, createTiming(0, createArrivals(20_000, 32), 1, null, overhead)))
                .isCloseTo(800, within(1e-9));
        assertThat(RequestMetrics.computePrefillMs(
                        PROBE, createTiming(0, createArrivals(20_000, 29), 4, null, overhead)))
                .isCloseTo(740, within(1e-9));
    }

    @Test
    void extrapolatesOverTokensIncludedInOverhead() {
        var counts = new TokenCounts(6144, 3072, 3072, 32, null, null);
        assertThat(RequestMetrics.computePrefillMs(
                        counts,
                        createTiming(
                                0,
                                createArrivals(20_000, 32),
                                1,
                                null,
                                new RequestTiming.Overhead(420, 0, 1024, 20.0))))
                .isCloseTo(900, within(1e-9));
    }

    @Test
    void omitsPrefillTimeWithUncertaintyOverFivePercent() {
        assertThat(RequestMetrics.computePrefillMs(
                        PROBE,
                        createTiming(
                                0, createArrivals(20_000, 32), 1, null, new RequestTiming.Overhead(220, 41, 0, 20.0))))
                .isNull();
    }

    @Test
    void computesTotalsFromEarliestStartToLatestEnd() {
        var overhead = new RequestTiming.Overhead(20, 0, 0, 20.0);
        List<Sample> batch = List.of(
                createSample(createTiming(0, createArrivals(20_000, 11), 1, null, overhead)),
                createSample(createTiming(300_000, createArrivals(20_000, 11), 1, null, overhead)));
        assertThat(RequestMetrics.computeTotalDecodeRate(batch)).isCloseTo(20 / 0.5, within(1e-9));
        assertThat(RequestMetrics.computeTotalPrefillRate(batch)).isCloseTo(4096 / 1.3, within(1e-9));
        assertThat(RequestMetrics.isQueued(batch)).isTrue();
    }
}
