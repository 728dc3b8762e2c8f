package depthsweep.cli;

import static org.assertj.core.api.Assertions.assertThat;

import depthsweep.analysis.Comparison;
import depthsweep.metrics.ResultCell;
import depthsweep.metrics.SweepResult;
import depthsweep.metrics.VariantResult;
import depthsweep.report.csv.ComparisonCsv;
import depthsweep.report.export.OutputFormat;
import depthsweep.report.html.HtmlPage;
import depthsweep.report.markdown.ComparisonMarkdown;
import depthsweep.report.markdown.SweepMarkdown;
import depthsweep.series.Metric;
import depthsweep.series.Summary;
import depthsweep.testing.CliRunner;
import depthsweep.testing.RandomSweep;
import depthsweep.testing.StoredSweeps;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/**
 * Any stored sweep can be reported, with metrics within physical bounds. {@code -Dseeds=N} sets the number of sweeps.
 */
class RandomSweepReportTest {
    private static final int SEED_COUNT = Integer.getInteger("seeds", 120);
    private static final String REPORT_FLAGS = " --save-total-throughput-timeseries --save-all-throughput-timeseries"
            + " --hf-id a/b --quantization F16 --engine e --hardware hwClass=CPU_ONLY";

    @TempDir
    Path directory;

    /** Fewer seeds, since rendering charts dominates a command's time. */
    static LongStream listPictureSeeds() {
        return LongStream.range(0, SEED_COUNT / 20);
    }

    @Test
    void reportsEveryFormatWithinBounds() throws IOException {
        var cli = new CliRunner(directory);
        int checkedCount = 0;
        for (long seed = 0; seed < SEED_COUNT; seed++) {
            StoredSweeps.writeLines(directory.resolve("any"), RandomSweep.generate(seed));
            try {
                SweepResult sweep = cli.readSweep("any");
                for (OutputFormat format : OutputFormat.values()) {
                    assertFinite(
                            format == OutputFormat.MD
                                    ? renderComparison(sweep)
                                    : requireResult(cli.run("report any --format " + format.getId() + REPORT_FLAGS)));
                }
                checkedCount += sweep.getVariants().stream()
                        .flatMap(variant -> variant.getCells().stream())
                        .mapToInt(RandomSweepReportTest::checkBounds)
                        .sum();
            } catch (RuntimeException | AssertionError e) {
                throw new AssertionError("Failed with seed " + seed, e);
            }
        }
        assertThat(checkedCount).as("bounds with both figures present").isGreaterThan(10 * SEED_COUNT);
    }

    @ParameterizedTest
    @MethodSource("listPictureSeeds")
    void drawsReportAndComparison(long seed) throws IOException {
        StoredSweeps.writeLines(directory.resolve("any"), RandomSweep.generate(seed));
        StoredSweeps.writeLines(directory.resolve("other"), RandomSweep.generate(seed + 1));
        var cli = new CliRunner(directory);

        CliRunner.CliResult report = cli.run("report any");
        CliRunner.CliResult comparison = cli.run("compare any other --out both");

        assertFinite(requireResult(report) + comparison.out());
        assertThat(report.err() + comparison.err()).doesNotContain("Cannot draw");
        if (!cli.readSweep("any").listSeries().isEmpty()
                && !cli.readSweep("other").listSeries().isEmpty()) {
            comparison.assertExitStatus(0);
        }
    }

    /**
     * Values that caused exceptions under fuzzing. A damaged header is rejected, and any other damaged line is skipped.
     */
    @ParameterizedTest
    @CsvSource({
        "sweep, /plan/settings, depths, [], 2",
        "sweep, /plan/settings, tg, [], 2",
        "sweep, /plan/variants/0/target/environment, CUDA_VISIBLE_DEVICES, null, 2",
        "sample, /counts, prompt, -1, 1",
        "quality, /recall, answers, [], 1"
    })
    void survivesImpossibleValue(String type, String parent, String field, String value, int expectedStatus)
            throws IOException {
        List<ObjectNode> lines =
                StoredSweeps.readLines(StoredSweeps.getDirectory(1).resolve("every-field"));
        lines.stream()
                .filter(line -> line.path("type").asString().equals(type))
                .forEach(line ->
                        line.withObject(parent).set(field, JsonMapper.shared().readTree(value)));
        StoredSweeps.writeLines(directory.resolve("any"), lines);

        new CliRunner(directory).run("report any").assertExitStatus(expectedStatus);
    }

    private static String requireResult(CliRunner.CliResult result) {
        assertThat(result.status()).as(result.err()).isIn(0, 1);
        assertThat(result.out()).isNotBlank();
        return result.out();
    }

    private static String renderComparison(SweepResult sweep) {
        var text = new StringBuilder();
        for (VariantResult variant : sweep.getVariants()) {
            text.append(SweepMarkdown.renderVariant(sweep, variant));
        }
        if (!sweep.listSeries().isEmpty()) {
            Comparison comparison = Comparison.of(sweep.listSeries(), null);
            text.append(new ComparisonMarkdown(comparison, Map.of()).render()).append(ComparisonCsv.render(comparison));
            assertThat(HtmlPage.render(comparison, "")).doesNotContain("\"NaN\"", "Infinity\"");
        }
        return text.toString();
    }

    private static void assertFinite(String output) {
        assertThat(output).doesNotContain("NaN", "Infinity");
    }

    /** Returns the number of bounds checked. */
    private static int checkBounds(ResultCell cell) {
        Map<Metric, Summary> metrics = cell.metrics();
        int clientCount = cell.testCase().concurrency();
        assertThat(metrics.values()).allMatch(summary -> summary.mean() >= 0 && Double.isFinite(summary.mean()));
        return checkAtMost(metrics, Metric.PP, clientCount, Metric.PP_PER_REQUEST)
                + checkAtMost(metrics, Metric.TG, clientCount, Metric.TG_PER_REQUEST)
                + checkAtMost(metrics, Metric.PEAK, clientCount, Metric.PEAK_PER_REQUEST)
                + checkAtMost(metrics, Metric.TG, 1, Metric.PEAK)
                + checkAtMost(metrics, Metric.TG_PER_REQUEST, 1, Metric.PEAK_PER_REQUEST)
                + checkAtMost(metrics, Metric.EST_PPT, 1, Metric.E2E_TTFT)
                + checkAtMost(metrics, Metric.TTFR, 1, Metric.E2E_TTFT)
                + checkAtMost(cell.derivedColdMetrics(), Metric.COLD_EST_PPT, 1, Metric.COLD_E2E_TTFT);
    }

    private static int checkAtMost(Map<Metric, Summary> metrics, Metric lower, int factor, Metric upper) {
        Summary low = metrics.get(lower);
        Summary high = metrics.get(upper);
        if (low == null || high == null) {
            return 0;
        }
        assertThat(low.mean()).as("%s against %s", lower, upper).isLessThanOrEqualTo(factor * high.mean() * 1.000_001);
        return 1;
    }
}
