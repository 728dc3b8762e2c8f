package depthsweep.analysis;

import static depthsweep.testing.SeriesFixtures.DEPTH_STEP;
import static depthsweep.testing.SeriesFixtures.compare;
import static depthsweep.testing.SeriesFixtures.createNoisyPoints;
import static depthsweep.testing.SeriesFixtures.createPoint;
import static depthsweep.testing.SeriesFixtures.createPoints;
import static depthsweep.testing.SeriesFixtures.createSeries;
import static depthsweep.testing.SeriesFixtures.createSpeedModel;
import static depthsweep.testing.SeriesFixtures.createSweep;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import depthsweep.common.UserException;
import depthsweep.report.text.GateReport;
import depthsweep.series.Coverage;
import depthsweep.series.Metric;
import depthsweep.series.Point;
import depthsweep.series.Series;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.DoubleUnaryOperator;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RegressionGateTest {
    private static final double MIN_RATIO = 0.95;
    private static final DoubleUnaryOperator SPEED = createSpeedModel(10, 0.2);
    private static final Series BASELINE = addPlan(createSweep("old", 9, 0.2), 9, true);

    private static GateReport evaluateGate(Series baseline, Series candidate) {
        return GateReport.of(compare(baseline, candidate), List.of(), MIN_RATIO);
    }

    private static List<String> listFailures(Series baseline, Series candidate) {
        GateReport gate = evaluateGate(baseline, candidate);
        List<String> failures = gate.lines().stream()
                .filter(verdict -> verdict.startsWith("Gate FAILED: "))
                .map(verdict -> verdict.substring("Gate FAILED: ".length()))
                .toList();
        assertThat(gate.passed()).isEqualTo(failures.isEmpty());
        return failures;
    }

    private static Series addPlan(Series series, int depthCount, boolean complete) {
        List<Integer> depths =
                IntStream.range(0, depthCount).mapToObj(i -> i * DEPTH_STEP).toList();
        return series.withCoverage(new Coverage(depths, List.of(1), Set.of(Metric.TG, Metric.PP), complete));
    }

    private static Series createCandidate(Predicate<Point> filter) {
        return createSeries("new", BASELINE.points().stream().filter(filter).toList());
    }

    @Test
    void passesGapThatBaselineAlsoHas() {
        Series candidate =
                addPlan(createCandidate(point -> point.metric() != Metric.PP || point.depth() != DEPTH_STEP), 9, true);

        assertThat(listFailures(candidate.withName("old"), candidate)).isEmpty();
        assertThat(listFailures(BASELINE, candidate)).hasSize(1);
    }

    @ParameterizedTest
    @CsvSource({"64, 240, 240K to 252K", "61, 240, 240K (", "64, 0, 0 to 12K"})
    void failsAHalvedRangeThatThePooledRatioHides(int depthCount, int startK, String expectedRange) {
        var random = new Random(1);
        DoubleUnaryOperator halved = depth -> SPEED.applyAsDouble(depth)
                * (depth >= startK * 1024 && depth < startK * 1024 + 4 * DEPTH_STEP ? 0.5 : 1.02);

        assertThat(listFailures(
                        createSeries("old", createNoisyPoints(depthCount, 1, 0.03, SPEED, random)),
                        createSeries("new", createNoisyPoints(depthCount, 1, 0.03, halved, random))))
                .singleElement()
                .asString()
                .contains("of old at depth " + expectedRange);
    }

    /** Returns the fraction of simulated comparisons that fail a range check. */
    private static double simulateFailureRate(
            int depthCount, int runCount, double noise, DoubleUnaryOperator trueRatio) {
        var random = new Random(7);
        int trialCount = 300;
        int failureCount = 0;
        for (int trial = 0; trial < trialCount; trial++) {
            double launchFactor = Math.exp(RangeCheck.LAUNCH_DEVIATION * random.nextGaussian());
            DoubleUnaryOperator candidateSpeed =
                    depth -> SPEED.applyAsDouble(depth) * trueRatio.applyAsDouble(depth) * launchFactor;
            List<String> failures = listFailures(
                    createSeries("old", createNoisyPoints(depthCount, runCount, noise, SPEED, random)),
                    createSeries("new", createNoisyPoints(depthCount, runCount, noise, candidateSpeed, random)));
            failureCount += failures.stream().anyMatch(failure -> failure.contains("at most")) ? 1 : 0;
        }
        return (double) failureCount / trialCount;
    }

    @ParameterizedTest
    @CsvSource({"64, 1, 0.03", "64, 3, 0.01", "9, 1, 0.03", "3, 2, 0.03"})
    void keepsErrorRateAndDetectsHalvedLastDepth(int depthCount, int runCount, double noise) {
        int maxDepth = (depthCount - 1) * DEPTH_STEP;

        assertThat(simulateFailureRate(depthCount, runCount, noise, _ -> 1)).isLessThanOrEqualTo(0.005);
        assertThat(simulateFailureRate(depthCount, runCount, noise, _ -> MIN_RATIO))
                .isLessThanOrEqualTo(0.05);
        assertThat(simulateFailureRate(depthCount, runCount, noise, depth -> depth == maxDepth ? 0.5 : 1))
                .isGreaterThan(0.95);
    }

    @Test
    void failsASweepThatCrashed() {
        assertThat(listFailures(BASELINE, addPlan(createSweep("new", 2, 0.2), 9, false)))
                .containsExactly(
                        "new has no tg at 7 depths from 8K to 32K.",
                        "new has no pp at 7 depths from 8K to 32K.",
                        "new did not complete its sweep.");
        assertThat(listFailures(BASELINE, addPlan(createSweep("new", 10, 0.2), 12, false)))
                .containsExactly("new did not complete its sweep.");
    }

    @Test
    void failsATrimmedRangeOnlyWhereTheBaselineWentDeeper() {
        assertThat(listFailures(BASELINE, addPlan(createSweep("new", 8, 0.2), 65, true)))
                .containsExactly("new has no tg at depth 32K.", "new has no pp at depth 32K.");
        assertThat(listFailures(BASELINE, addPlan(createSweep("new", 9, 0.2), 65, true)))
                .isEmpty();
    }

    @Test
    void passesASweepThatWasPlannedWithFewerDepths() {
        assertThat(listFailures(BASELINE, addPlan(createSweep("new", 2, 0.2), 2, true)))
                .isEmpty();
    }

    @Test
    void failsAMissingMetricOrCell() {
        Series withoutTg = createCandidate(point -> point.metric() != Metric.TG);
        Series withoutCell = createCandidate(point -> point.metric() != Metric.TG || point.depth() != DEPTH_STEP);

        assertThat(listFailures(BASELINE, withoutTg)).containsExactly("new has no tg.");
        assertThat(listFailures(BASELINE, addPlan(withoutTg, 9, true))).containsExactly("new has no tg.");
        assertThat(listFailures(withoutTg.withName("old"), addPlan(withoutTg, 9, true)))
                .containsExactly("new has no tg.");
        assertThat(listFailures(BASELINE, addPlan(withoutCell, 9, true))).containsExactly("new has no tg at depth 4K.");
    }

    @Test
    void failsASweepThatLostItsPrefixCache() {
        Series cold = createCandidate(point -> point.metric() == Metric.TG)
                .withPoints(createPoints(Metric.COLD_PP, 9, _ -> 900));

        assertThat(listFailures(BASELINE, addPlan(cold, 9, true))).containsExactly("new has no pp.");
        assertThat(listFailures(BASELINE, cold)).isEmpty();
    }

    @Test
    void requiresImportedSeriesToReachBaselineDepth() {
        assertThat(listFailures(BASELINE, createSweep("new", 8, 0.2)))
                .containsExactly(
                        "new has no tg at depth 32K, where old ends.", "new has no pp at depth 32K, where old ends.");
        assertThat(listFailures(BASELINE, createCandidate(point -> point.depth() % (4 * DEPTH_STEP) == 0)))
                .isEmpty();
    }

    @Test
    void acceptsMatchingDepthLabelWithSmallerContext() {
        Series baseline = createCandidate(point -> point.metric() == Metric.TG).withName("old");

        assertThat(listFailures(baseline, createSeries("new", createPoints(Metric.TG, 9, SPEED))))
                .isEmpty();
    }

    @Test
    void allowsIncompleteBaselineToFailButNotPassCandidate() {
        Series crashed = addPlan(createSweep("old", 2, 0.2), 9, false);

        assertThatThrownBy(() -> evaluateGate(crashed, createSweep("new", 9, 0.2)))
                .isInstanceOf(UserException.class)
                .hasMessageContaining("the baseline old has no tg at 7 depths");
        assertThat(listFailures(crashed, createSweep("new", 9, 2))).isNotEmpty();
        assertThat(listFailures(crashed, createSweep("new", 2, 0.2))).isEmpty();
        assertThat(listFailures(addPlan(createSweep("old", 2, 0.2), 9, true), createSweep("new", 9, 0.2)))
                .isEmpty();
    }

    @Test
    void failsCandidateWithoutMeasurements() {
        GateReport gate = GateReport.of(
                compare(createSeries("old", List.of(createPoint(Metric.TG, 0, 50)))), List.of("new"), MIN_RATIO);

        assertThat(gate.passed()).isFalse();
        assertThat(gate.lines()).containsExactly("Gate FAILED: new has no measurements.");
    }
}
