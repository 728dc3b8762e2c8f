package depthsweep.analysis;

import static depthsweep.report.text.ValueFormatter.formatLabel;
import static depthsweep.testing.SeriesFixtures.compare;
import static depthsweep.testing.SeriesFixtures.createNoisyPoints;
import static depthsweep.testing.SeriesFixtures.createPoint;
import static depthsweep.testing.SeriesFixtures.createPoints;
import static depthsweep.testing.SeriesFixtures.createSeries;
import static depthsweep.testing.SeriesFixtures.createSpeedModel;
import static depthsweep.testing.SeriesFixtures.createSweep;
import static depthsweep.testing.SeriesFixtures.withConditions;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;
import static org.assertj.core.api.Assertions.within;

import depthsweep.report.text.ComparisonNotes;
import depthsweep.report.text.FindingFormatter;
import depthsweep.report.text.GateReport;
import depthsweep.series.Metric;
import depthsweep.series.Point;
import depthsweep.series.RunConditions;
import depthsweep.series.Series;
import depthsweep.series.Summary;
import depthsweep.testing.SeriesFixtures;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ComparisonTest {
    private static SpeedRatio computeRatio(Series baseline, Series other) {
        return compare(baseline, other).getRatios(Metric.TG).getFirst();
    }

    private static Series createFlatSeries(String name, double speed) {
        return createSeries(name, createPoints(Metric.TG, 10, _ -> speed));
    }

    private static RunConditions withDrift(double drift) {
        return new RunConditions.Builder().withDrift(drift).build();
    }

    @ParameterizedTest
    @CsvSource({"64, 3, 0.05", "64, 1, 0.05", "64, 1, 0.01", "5, 3, 0.08", "5, 1, 0.03", "640, 1, 0.05"})
    void findsNoDifferenceBetweenIdenticalSetups(int depthCount, int runCount, double noise) {
        var random = new Random(3);
        Supplier<Series> run = () ->
                createSeries("f16", createNoisyPoints(depthCount, runCount, noise, createSpeedModel(10, 0.2), random));

        assertThat(Stream.generate(() -> computeRatio(run.get(), run.get())).limit(50))
                .allSatisfy(ratio -> assertThat(ratio.getSignificantPoints()).isEmpty());
    }

    @Test
    void findsConstantDifferenceInNoise() {
        var random = new Random(4);
        SpeedRatio ratio = computeRatio(
                createSeries("a", createNoisyPoints(64, 3, 0.04, createSpeedModel(11.5, 0.23), random)),
                createSeries("b", createNoisyPoints(64, 3, 0.04, createSpeedModel(10, 0.2), random)));

        assertThat(ratio.computeGeometricMean()).isCloseTo(1.15, within(0.02));
        assertThat(ratio.getSignificantPoints()).hasSizeGreaterThan(50);
    }

    @Test
    void requiresDifferenceAboveMinimumAndDrift() {
        assertThat(computeRatio(createFlatSeries("a", 100), createFlatSeries("b", 102.9))
                        .getSignificantPoints())
                .isEmpty();
        assertThat(computeRatio(createFlatSeries("a", 100), createFlatSeries("b", 104))
                        .getSignificantPoints())
                .hasSize(10);
        assertThat(computeRatio(withConditions(createFlatSeries("a", 100), withDrift(0.05)), createFlatSeries("b", 104))
                        .getSignificantPoints())
                .isEmpty();
    }

    @Test
    void interpolatesTimePerTokenByContextWithoutExtrapolating() {
        Series sparse = createSeries(
                "a",
                List.of(
                        createPoint(Metric.TG, 0, 100),
                        createPoint(Metric.TG, 20_000, 25),
                        createPoint(Metric.TG, 30_000, 20)));
        Series shifted = createSeries(
                "b",
                List.of(
                        new Point(Metric.TG, 8000, 32, 1, 10_000, new Summary(80, null, List.of()), false),
                        new Point(Metric.TG, 38_000, 32, 1, 40_000, new Summary(10, null, List.of()), false)));

        Comparison comparison = compare(sparse, shifted);

        assertThat(comparison.axis()).isEqualTo(XAxisMode.CONTEXT);
        assertThat(comparison.getRatios(Metric.TG).getFirst().points())
                .extracting(SpeedRatio.RatioPoint::context, SpeedRatio.RatioPoint::value)
                .containsExactly(tuple(10_000.0, 2.0));
    }

    @Test
    void findsCrossover() {
        Comparison comparison = compare(
                createSeries("f16", createPoints(Metric.TG, 64, createSpeedModel(10, 0.3))),
                createSeries("q4_0", createPoints(Metric.TG, 64, createSpeedModel(14, 0.2))));

        assertThat(new FindingFormatter(comparison).formatDetails())
                .containsExactly("Crossover in tg near 40K: q4_0 becomes faster than f16.");
    }

    @Test
    void omitsRatioBetweenColdAndCachedPrefill() {
        Comparison comparison = compare(
                createSeries("a", createPoints(Metric.PP, 5, _ -> 500)),
                createSeries("b", createPoints(Metric.COLD_PP, 5, _ -> 900)));

        assertThat(comparison.getRatios(comparison.series().getLast())).isEmpty();
        assertThat(ComparisonNotes.formatWarnings(comparison))
                .singleElement()
                .asString()
                .contains("one was measured cold");
        assertThatThrownBy(() -> GateReport.of(comparison, List.of(), 0.9))
                .hasMessageContaining("nothing to check for b");
    }

    @Test
    void splitsCurvesByProbeSizeAndConcurrency() {
        List<Point> grid = new ArrayList<>();
        for (Point p : createPoints(Metric.TG, 3, _ -> 50)) {
            for (int concurrency : List.of(1, 2)) {
                grid.add(new Point(Metric.TG, p.depth(), 32, concurrency, p.context(), p.statistic(), false));
                grid.add(new Point(Metric.TG, p.depth(), 128, concurrency, p.context(), p.statistic(), false));
            }
        }

        assertThat(compare(createSeries("a", grid), createSeries("b", grid)).getRatios(Metric.TG))
                .allSatisfy(ratio -> assertThat(ratio.baseline().qualifier())
                        .isEqualTo(ratio.curve().qualifier()))
                .extracting(ratio -> formatLabel(ratio.curve()))
                .containsExactly("b tg32 c1", "b tg128 c1", "b tg32 c2", "b tg128 c2");
    }

    @Test
    void warnsOfEachConditionThatDiffers() {
        Comparison comparison = compare(
                withConditions(createSweep("a", 3, 0.2), createConditions(1, "f16", 8192, 0)),
                withConditions(createSweep("b", 3, 0.2), createConditions(2, "q8_0", 4096, 1)),
                createSweep("unstated", 3, 0.2));

        assertThat(ComparisonNotes.formatWarnings(comparison))
                .containsExactly(
                        "Warning: The runs differ in model: m1 (a); m2 (b).",
                        "Warning: The runs differ in hardware: h1 (a); h2 (b).",
                        "Warning: The runs differ in sampling temperature: 0.0 (a); 1.0 (b).",
                        "Warning: The runs differ in allocated context: 8192 (a); 4096 (b).");
    }

    private static RunConditions createConditions(int id, String kvType, int context, double temperature) {
        return new RunConditions.Builder()
                .withModel("m" + id)
                .withHardware("h" + id)
                .withBuild("b" + id)
                .withKvType(kvType)
                .withContext(context)
                .withTemperature(temperature)
                .build();
    }

    private static Series createGpuSeries(String name, int depth, double speed, double watts, double freeMib) {
        return createSeries(
                name,
                List.of(
                        createPoint(Metric.TG, depth, speed),
                        createPoint(Metric.POWER_W, depth, watts),
                        createPoint(Metric.FREE_VRAM_MIB, depth, freeMib)));
    }

    @Test
    void diagnosesVramOverflowOnlyWithHardwareEvidence() {
        Series reference = createGpuSeries("fits", 60_000, 100, 275, 150);

        assertThat(new FindingFormatter(compare(reference, createGpuSeries("big", 1000, 4.5, 66, 27)))
                        .formatHeadline()
                        .title())
                .startsWith("big likely exceeds VRAM at depth 1000: 4.5 t/s at 66 W with 27 MiB free");
        assertThat(SlowdownDiagnoser.diagnoseAll(compare(reference, createGpuSeries("big", 1000, 4.5, 270, 27))))
                .isEmpty();
        assertThat(SlowdownDiagnoser.diagnoseAll(compare(reference, createGpuSeries("big", 1000, 90, 66, 27))))
                .isEmpty();
    }

    @Test
    void diagnosesCauseOfCliff() {
        Series series = createSeries(
                "a",
                createPoints(Metric.TG, 10, depth -> depth < 24_000 ? 80 : 6),
                createPoints(Metric.POWER_W, 10, depth -> depth < 24_000 ? 280 : 70),
                createPoints(Metric.FREE_VRAM_MIB, 10, depth -> Math.max(20, 2400 - depth / 10)));

        assertThat(new FindingFormatter(compare(series)).formatDetails())
                .containsExactly(
                        "a has a cliff: tg falls from 80.0 t/s at depth 20K to 6.00 t/s at depth 24K.",
                        "a likely exceeds VRAM at depth 24K: 6.0 t/s at 70 W with 20 MiB free, vs 80.0 t/s at 280 W just before.");
    }

    @Test
    void failsGateOnPrefillRegression() {
        Comparison comparison = compare(
                createSeries("old", createPoints(Metric.TG, 2, _ -> 50), createPoints(Metric.PP, 2, _ -> 1000)),
                createSeries("new", createPoints(Metric.TG, 2, _ -> 50), createPoints(Metric.PP, 2, _ -> 800)));

        assertThat(GateReport.of(comparison, List.of(), 0.79).passed()).isTrue();
        assertThat(GateReport.of(comparison, List.of(), 0.81).passed()).isFalse();
    }

    @ParameterizedTest
    @CsvSource({"101, at 36K there is no difference.", "115, at 36K its 1.15x is within noise or drift."})
    void reportsNoDifferenceAtLastDepthOnlyNearParity(double lastSpeed, String expectedEnding) {
        Series converging =
                createSeries("b", createPoints(Metric.TG, 10, depth -> depth < 36 * 1024 ? 200 : lastSpeed));

        assertThat(new FindingFormatter(compare(
                                SeriesFixtures.withConditions(createFlatSeries("a", 100), withDrift(0.2)), converging))
                        .formatHeadline()
                        .title())
                .endsWith(expectedEnding);
    }
}
