package depthsweep.report.markdown;

import static depthsweep.testing.SeriesFixtures.compare;
import static depthsweep.testing.SeriesFixtures.createPoints;
import static depthsweep.testing.SeriesFixtures.createSeries;
import static depthsweep.testing.SeriesFixtures.createSweep;
import static depthsweep.testing.SeriesFixtures.withConditions;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import depthsweep.analysis.Comparison;
import depthsweep.common.NumberFormats;
import depthsweep.importing.Importer;
import depthsweep.metrics.SweepResult;
import depthsweep.plan.parse.OptionKey;
import depthsweep.report.SweepVariant;
import depthsweep.samplelog.entry.SweepHeader;
import depthsweep.samplelog.entry.VariantEnd;
import depthsweep.series.Metric;
import depthsweep.series.Point;
import depthsweep.series.RunConditions;
import depthsweep.series.Series;
import depthsweep.series.Summary;
import depthsweep.testing.SeriesFixtures;
import depthsweep.testing.TestPlans;
import java.io.ByteArrayInputStream;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ComparisonMarkdownTest {
    private static String render(Series... series) {
        return new ComparisonMarkdown(compare(series), Map.of()).render();
    }

    private static List<Series> importMarkdown(String markdown) {
        return Importer.read(
                new ByteArrayInputStream(markdown.getBytes(UTF_8)),
                "pasted",
                notice -> assertThat(notice).isNull());
    }

    private static RunConditions withKvSize(double mib) {
        return new RunConditions.Builder()
                .withModel("model")
                .withKvMib(mib)
                .withContext(32_768)
                .withCommand("llama-server -m `model`.gguf")
                .build();
    }

    @Test
    void plotsMeasuredDepthsOrReportsInterpolation() {
        List<Point> uneven = List.of(
                SeriesFixtures.createPoint(Metric.TG, 0, 100),
                SeriesFixtures.createPoint(Metric.TG, 1024, 90),
                SeriesFixtures.createPoint(Metric.TG, 8192, 40));

        assertThat(render(createSweep("f16", 2, 1)))
                .contains("[\"0\", \"4K\"]", "line [100, 71.4]")
                .doesNotContain("interpolates");
        assertThat(render(createSeries("f16", uneven))).contains("The chart interpolates", "≈");
    }

    @Test
    void ordersHeadlineTableAndChart() {
        String markdown = render(
                withConditions(createSweep("f16", 3, 1), withKvSize(512)),
                withConditions(createSweep("q4_0", 2, 0.25), withKvSize(144)));

        assertThat(markdown).startsWith("""
                **At 4K, q4_0 decodes 1.27x as fast as f16 (90.9 vs 71.4 t/s).** There is no difference in \
                prefill speed between q4_0 and f16 over 2 shared depths.

                | at depth    |        0 |               4K |   8K | KV cache |
                |:------------|---------:|-----------------:|-----:|---------:|
                | **tg, t/s** |          |                  |      |          |
                | f16         |      100 |             71.4 | 55.6 |  512 MiB |
                | q4_0        |  100 (=) | 90.9 (**1.27x**) |    – |  144 MiB |
                """);
        assertThat(markdown)
                .containsSubsequence(
                        "```mermaid",
                        "line [100, ",
                        "🟦 f16 · 🟧 q4_0",
                        "<details><summary>f16</summary>",
                        "Setup",
                        "      llama-server -m `model`.gguf");
    }

    @Test
    void showsNotesAndFailedVariantsOutsideDetails() {
        var plan = TestPlans.of(Map.of(OptionKey.KV, "turbo2 turbo9"), "server");
        var end = new VariantEnd("turbo9", VariantEnd.Outcome.FAILED, null, "It did not start.", List.of(), null);
        var sweep = new SweepResult(new SweepHeader(1, "1.2", Instant.EPOCH, "s", plan), List.of(end));
        Map<String, SweepVariant> variants = SweepVariant.mapByName(sweep);
        Series series =
                withConditions(createSweep("turbo2", 3, 1), RunConditions.UNKNOWN, "The server used q8_0 for keys.");

        String markdown = new ComparisonMarkdown(compare(series), variants).render();

        assertThat(markdown.substring(0, markdown.indexOf("<details>")))
                .contains("- turbo2: The server used q8_0 for keys.", "- turbo9 has no measurements");
        assertThat(markdown)
                .containsSubsequence(
                        "<summary>turbo2</summary>",
                        "depthsweep (1.2)",
                        "<summary>turbo9</summary>",
                        "- Failed: It did not start.");
        assertThat(new ComparisonMarkdown(compare(), variants).render())
                .contains("No speed was measured.", "It did not start.");
    }

    @Test
    void explainsOnlyTheMarksInTheTable() {
        String markdown = render(
                createSeries("a ≈ †", createPoints(Metric.TG, 3, _ -> 100)),
                createSeries("b", createPoints(Metric.TG, 3, _ -> 200)));

        assertThat(markdown).contains("|\n\nIn parentheses: speed relative to a ≈ †.\n");
    }

    @Test
    void omitsDecodeRowsOfPrefillOnlySeries() {
        assertThat(render(createSeries("a", createPoints(Metric.PP, 2, _ -> 600))))
                .contains("pp2048 @ d4096")
                .doesNotContain("tg0");
    }

    @Test
    void marksLargeDifferenceWithinDriftAsInconclusive() {
        var drifted = new RunConditions.Builder().withDrift(0.4).build();
        String markdown = render(
                createSeries("a", createPoints(Metric.TG, 3, _ -> 100)),
                withConditions(createSeries("b", createPoints(Metric.TG, 3, _ -> 80)), drifted));

        assertThat(markdown)
                .contains("Inconclusive: noise or drift may hide a difference", "80.0 (0.80x?)")
                .doesNotContain("(=)");
    }

    @Test
    void showsFidelityAndMarksDerivedValues() {
        Point derived = new Point(Metric.COLD_PP, 0, 2048, 1, 0, new Summary(900, null, List.of()), true);
        String markdown = render(
                createSeries("a", createSweep("a", 2, 1).points(), List.of(derived)),
                createSeries(
                        "b",
                        createPoints(Metric.COLD_PP, 2, _ -> 900),
                        createPoints(Metric.KL, 2, _ -> 0.002),
                        createPoints(Metric.RECALL, 2, _ -> 0.75)));

        assertThat(markdown).contains("900†", "† means derived", "KL divergence", "0.00200", "75%");
    }

    @Test
    void importsOwnOutputAtSameContexts() {
        List<Series> series = List.of(
                createSweep("a | <b> *c* @d", 5, 0.3),
                createSeries("bench", createPoints(Metric.TG, 4, _ -> 40), createPoints(Metric.PP, 4, _ -> 700)),
                createSeries("prefill only", createPoints(Metric.PP, 4, _ -> 600)),
                createSeries(
                        "ledger",
                        List.of(
                                new Point(
                                        Metric.COLD_PP, 9000, 9000, 1, 9000, new Summary(800, null, List.of()), false),
                                new Point(Metric.TG, 9000, 512, 1, 9000, new Summary(30, null, List.of()), false))));

        List<Series> imported = importMarkdown(render(series.toArray(Series[]::new)));

        assertThat(imported)
                .map(ComparisonMarkdownTest::listSpeeds)
                .isEqualTo(
                        series.stream().map(ComparisonMarkdownTest::listSpeeds).toList());
    }

    private static List<String> listSpeeds(Series series) {
        return Comparison.SPEED_METRICS.stream()
                .flatMap(metric -> series.getPoints(metric).stream())
                .map(p -> series.name() + " " + p.metric() + " " + p.context() + " "
                        + NumberFormats.formatFixed(p.getMean(), 2))
                .toList();
    }

    @Test
    void keepsDownsampledTablesImportable() {
        String markdown = render(IntStream.range(0, 12)
                .mapToObj(i -> createSweep("s" + i, 640, 0.1 + i / 50.0))
                .toArray(Series[]::new));

        assertThat(markdown)
                .hasSizeLessThanOrEqualTo(ComparisonMarkdown.MAX_LENGTH)
                .contains("To fit a GitHub comment");
        assertThat(importMarkdown(markdown))
                .hasSize(12)
                .allSatisfy(series -> assertThat(
                                series.getPoints(Metric.TG).getLast().depth())
                        .isEqualTo(639 * SeriesFixtures.DEPTH_STEP));
    }

    @Test
    void limitsLengthForAnyInput() {
        String markdown = render(IntStream.range(0, 100)
                .mapToObj(i -> withConditions(
                        createSweep(i + "*".repeat(900), 8, 0.2), RunConditions.UNKNOWN, i + "_ ".repeat(5000)))
                .toArray(Series[]::new));

        assertThat(markdown)
                .hasSizeLessThanOrEqualTo(ComparisonMarkdown.MAX_LENGTH)
                .startsWith("**There is no difference")
                .contains("are omitted");
    }
}
