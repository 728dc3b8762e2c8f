package depthsweep.analysis;

import static depthsweep.report.text.ValueFormatter.formatShape;
import static depthsweep.testing.SeriesFixtures.compare;
import static depthsweep.testing.SeriesFixtures.createNoisyPoints;
import static depthsweep.testing.SeriesFixtures.createPoint;
import static depthsweep.testing.SeriesFixtures.createPoints;
import static depthsweep.testing.SeriesFixtures.createSeries;
import static depthsweep.testing.SeriesFixtures.createSpeedModel;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assertions.withinPercentage;

import depthsweep.series.Metric;
import depthsweep.series.Point;
import depthsweep.testing.SeriesFixtures;
import java.util.List;
import java.util.Random;
import java.util.function.DoubleUnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CurveSummaryTest {
    private static CurveSummary summarize(List<Point> points) {
        Comparison comparison = compare(createSeries("a", points));
        return comparison
                .findSummary(comparison.getCurves(Metric.TG).getFirst())
                .orElseThrow();
    }

    private static DoubleUnaryOperator createCliffModel(int cliffDepth, double factor) {
        return depth -> createSpeedModel(10, 0.2).applyAsDouble(depth) / (depth >= cliffDepth ? factor : 1);
    }

    @Test
    void fitsAKnownLine() {
        CurveSummary summary = summarize(createPoints(Metric.TG, 26, createSpeedModel(10, 0.2)));

        CurveSummary.LinearFit fit = requireNonNull(summary.fit());
        assertThat(fit.baseMs()).isCloseTo(10, within(1e-9));
        assertThat(fit.msPerK()).isCloseTo(0.2, within(1e-9));
        assertThat(fit.rSquared()).isCloseTo(1, within(1e-9));
        assertThat(summary.retainedFraction()).isCloseTo(1 / 3.0, within(1e-9));
        assertThat(requireNonNull(summary.halfSpeedDepth()).position()).isCloseTo(50 * 1024, within(1e-3));
        assertThat(summary.halfSpeedDepth().extrapolated()).isFalse();
        assertThat(formatShape(summary, XAxisMode.DEPTH)).isEqualTo("smooth");
    }

    @Test
    void extrapolatesHalfSpeedDepthOnlyNearMeasuredRange() {
        CurveSummary.HalfSpeedDepth halfSpeedDepth = requireNonNull(
                summarize(createPoints(Metric.TG, 8, createSpeedModel(10, 0.2))).halfSpeedDepth());

        assertThat(halfSpeedDepth.extrapolated()).isTrue();
        assertThat(halfSpeedDepth.position()).isCloseTo(50 * 1024, within(1e-3));
        assertThat(summarize(createPoints(Metric.TG, 8, createSpeedModel(10, 0.001)))
                        .halfSpeedDepth())
                .isNull();
        assertThat(summarize(createPoints(Metric.TG, 8, _ -> 50)).halfSpeedDepth())
                .isNull();
    }

    @ParameterizedTest
    @CsvSource({"64, 1, 0.03, 40", "64, 3, 0.05, 63", "5, 3, 0.02, 3", "640, 1, 0.05, 500"})
    void findsCliffInNoiseAndFitsPrecedingPoints(int depthCount, int runCount, double noise, int cliffIndex) {
        CurveSummary summary = summarize(createNoisyPoints(
                depthCount,
                runCount,
                noise,
                createCliffModel(cliffIndex * SeriesFixtures.DEPTH_STEP, 1.8),
                new Random(1)));

        assertThat(requireNonNull(summary.cliff()).after().depth()).isEqualTo(cliffIndex * SeriesFixtures.DEPTH_STEP);
        assertThat(requireNonNull(summary.fit()).msPerK()).isCloseTo(0.2, withinPercentage(25));
    }

    @ParameterizedTest
    @CsvSource({"64, 1, 0.05", "64, 1, 0.15", "64, 3, 0.15", "6, 3, 0.1", "5, 1, 0.04", "640, 1, 0.1"})
    void findsNoCliffInNoise(int depthCount, int runCount, double noise) {
        var random = new Random(2);

        assertThat(Stream.generate(() -> summarize(
                                createNoisyPoints(depthCount, runCount, noise, createSpeedModel(10, 0.2), random)))
                        .limit(50))
                .allSatisfy(summary -> assertThat(summary.cliff()).isNull());
    }

    @Test
    void ignoresSingleSlowPoint() {
        CurveSummary summary =
                summarize(createPoints(Metric.TG, 20, depth -> depth == 8 * SeriesFixtures.DEPTH_STEP ? 20 : 100));

        assertThat(summary.cliff()).isNull();
        assertThat(summary.halfSpeedDepth()).isNull();
    }

    @Test
    void classifiesExponentialDepthsAsSmooth() {
        List<Point> points = IntStream.of(0, 1024, 4096, 16_384, 65_536, 262_144)
                .mapToObj(depth ->
                        createPoint(Metric.TG, depth, createSpeedModel(10, 0.5).applyAsDouble(depth)))
                .toList();

        assertThat(formatShape(summarize(points), XAxisMode.DEPTH)).isEqualTo("smooth");
    }

    @Test
    void clampsBaseCostAtZero() {
        // 3, 7 and 11 ms at 4K, 8K and 12K.
        CurveSummary.LinearFit fit = requireNonNull(summarize(Stream.of(4096, 8192, 12288)
                        .map(depth -> SeriesFixtures.createPoint(
                                Metric.TG, depth, createSpeedModel(-1, 1).applyAsDouble(depth)))
                        .toList())
                .fit());

        assertThat(fit.baseMs()).isZero();
        assertThat(fit.msPerK()).isCloseTo(200 / 224.0, within(1e-9));
        assertThat(fit.rSquared()).isCloseTo(1 - (179 - 200 * 200 / 224.0) / 32, within(1e-9));
    }
}
