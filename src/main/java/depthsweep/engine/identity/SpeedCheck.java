package depthsweep.engine.identity;

import static depthsweep.common.NumberFormats.formatFixed;
import static depthsweep.common.NumberFormats.formatTokens;

import depthsweep.engine.validate.ChunkTimings;
import depthsweep.metrics.RequestMetrics;
import depthsweep.samplelog.entry.Sample;
import depthsweep.samplelog.entry.TestCase;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/**
 * Measures a stored depth again if the server's identity cannot be verified. Machine load delays some tokens and a
 * changed server delays all, so each side's first quartile of inter-token gaps is compared with the other's median.
 */
public final class SpeedCheck {
    /** Deep enough for the KV type to affect decoding, while limiting the cost of the extra fill. */
    private static final int MAX_DEPTH = 16_384;

    private static final int MAX_PROBE_COUNT = 6;
    private static final int MIN_GAP_COUNT = 7;
    private static final double MAX_RATIO = 1.25;
    /** The limit on p90 / p10 of the gaps. A higher ratio indicates machine load, which can explain a slowdown. */
    private static final double MAX_STEADY_PERCENTILE_RATIO = 1.5;

    /** Sends a probe and returns its chunks, which are empty if the request failed. */
    public interface ProbeSender {
        ChunkTimings sendProbe(TestCase testCase, int index) throws InterruptedException;
    }

    private SpeedCheck() {}

    /** Returns the depth that reproduced the speed, or empty for too few or noisy timings. Throws on a mismatch. */
    static OptionalInt verifySpeed(List<Sample> storedSamples, ProbeSender sender) throws InterruptedException {
        List<Sample> probes = storedSamples.stream()
                .filter(sample -> sample.role() == Sample.Role.PROBE
                        && sample.testCase().concurrency() == 1
                        && sample.isValid()
                        && !RequestMetrics.isServerTimed(sample))
                .toList();
        Optional<TestCase> selectedTestCase = probes.stream()
                .map(Sample::testCase)
                .max(Comparator.comparingInt(
                        testCase -> testCase.depth() <= MAX_DEPTH ? testCase.depth() : -testCase.depth()));
        double[] stored = probes.stream()
                .filter(sample -> selectedTestCase.equals(Optional.of(sample.testCase())))
                .map(Sample::timing)
                .flatMapToDouble(timing -> computeTokenGaps(timing.chunkMicros(), timing.chunkTokens()))
                .sorted()
                .toArray();
        if (stored.length < MIN_GAP_COUNT) {
            return OptionalInt.empty();
        }
        TestCase testCase = selectedTestCase.orElseThrow();
        List<ChunkTimings> responses = new ArrayList<>();
        double[] current = {};
        for (int index = 0; index < MAX_PROBE_COUNT; index++) {
            responses.add(sender.sendProbe(testCase, index));
            current = responses.stream()
                    .flatMapToDouble(chunks -> computeTokenGaps(chunks.arrivalMicros(), chunks.tokenCounts()))
                    .sorted()
                    .toArray();
            if (current.length >= MIN_GAP_COUNT && !isSlower(current, stored) && !isSlower(stored, current)) {
                return OptionalInt.of(testCase.depth());
            }
        }
        if (current.length < MIN_GAP_COUNT || !isSteady(isSlower(current, stored) ? current : stored)) {
            return OptionalInt.empty();
        }
        throw new ServerMismatchException("The server's identity cannot be verified, and at depth "
                + formatTokens(testCase.depth()) + " it decodes "
                + formatFixed(1e6 / getMedian(current), 1)
                + " t/s where the stored samples have " + formatFixed(1e6 / getMedian(stored), 1)
                + " t/s: the server or the machine's load changed");
    }

    /** Returns the inter-token gaps in microseconds. */
    private static DoubleStream computeTokenGaps(long[] chunkMicros, float[] chunkTokens) {
        return IntStream.range(1, Math.min(chunkMicros.length, chunkTokens.length))
                .filter(i -> chunkTokens[i] > 0)
                .mapToDouble(i -> (chunkMicros[i] - chunkMicros[i - 1]) / (double) chunkTokens[i]);
    }

    /** Compares the first quartile of {@code sortedGaps} with the median of {@code sortedReference}. */
    private static boolean isSlower(double[] sortedGaps, double[] sortedReference) {
        return sortedGaps[sortedGaps.length / 4] > MAX_RATIO * getMedian(sortedReference);
    }

    private static boolean isSteady(double[] sortedGaps) {
        return sortedGaps[sortedGaps.length * 9 / 10]
                <= MAX_STEADY_PERCENTILE_RATIO * sortedGaps[sortedGaps.length / 10];
    }

    private static double getMedian(double[] sorted) {
        return sorted[sorted.length / 2];
    }
}
