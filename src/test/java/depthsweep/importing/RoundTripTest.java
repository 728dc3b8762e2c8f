package depthsweep.importing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import depthsweep.analysis.Comparison;
import depthsweep.metrics.SweepResult;
import depthsweep.plan.Dialect;
import depthsweep.plan.parse.OptionKey;
import depthsweep.report.ReportOptions;
import depthsweep.report.SweepVariant;
import depthsweep.report.csv.BenchyCsv;
import depthsweep.report.csv.ComparisonCsv;
import depthsweep.report.csv.RequestsCsv;
import depthsweep.report.json.BenchyJson;
import depthsweep.report.json.LocalMaxxingJson;
import depthsweep.report.markdown.ComparisonMarkdown;
import depthsweep.report.markdown.SweepMarkdown;
import depthsweep.samplelog.SampleLog;
import depthsweep.samplelog.entry.Fault;
import depthsweep.samplelog.entry.Measurement;
import depthsweep.samplelog.entry.OutputStats;
import depthsweep.samplelog.entry.RequestTiming;
import depthsweep.samplelog.entry.Sample;
import depthsweep.samplelog.entry.SampleId;
import depthsweep.samplelog.entry.SampleLogEntry;
import depthsweep.samplelog.entry.ServerInfo;
import depthsweep.samplelog.entry.SessionInfo;
import depthsweep.samplelog.entry.SweepHeader;
import depthsweep.samplelog.entry.TestCase;
import depthsweep.samplelog.entry.TokenCounts;
import depthsweep.samplelog.entry.Validation;
import depthsweep.series.Metric;
import depthsweep.series.RunConditions;
import depthsweep.series.Series;
import depthsweep.testing.SeriesFixtures;
import depthsweep.testing.TestPlans;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Importing any depthsweep output must reproduce the series that it was rendered from. */
class RoundTripTest {
    private static final List<Metric> SPEEDS = List.of(Metric.PP, Metric.TG);
    private static final SweepHeader HEADER = new SweepHeader(
            SweepHeader.CURRENT_FORMAT,
            "1.2",
            Instant.EPOCH,
            "s",
            TestPlans.of(
                    Map.of(OptionKey.KV, "f16 q8_0", OptionKey.DEPTH, "0 4K", OptionKey.PP, "1000", OptionKey.TG, "3"),
                    "server"));
    private static final List<SampleLogEntry> ENTRIES = Stream.concat(
                    createVariantEntries("f16", 10), createVariantEntries("q8_0", 20))
            .toList();
    private static final SweepResult SWEEP = new SweepResult(HEADER, ENTRIES);

    private static Stream<SampleLogEntry> createVariantEntries(String name, int gapMs) {
        var server = new ServerInfo(Dialect.LLAMA_SERVER, "b1", "a|b *c*", 8192, 1, name, null);
        return Stream.of(
                new SessionInfo(
                        name,
                        server,
                        SessionInfo.CacheVerificationMode.REPORTED,
                        List.of(0, 4096),
                        1.5,
                        null,
                        null,
                        null,
                        "text",
                        List.of(),
                        null,
                        null),
                createProbe(name, 0, 0, gapMs),
                createProbe(name, 0, 1, gapMs + 5),
                createProbe(name, 4096, 0, gapMs + 30),
                createProbe(name, 4096, 1, 1, Fault.STALLED));
    }

    private static Sample createProbe(String variant, int depth, int run, int gapMs, Fault... faults) {
        long[] tokenTimes =
                LongStream.range(0, 3).map(i -> 510_000 + i * gapMs * 1000).toArray();
        var timing =
                new RequestTiming(1, 505_000L, tokenTimes, new float[] {1, 1, 1}, 700_000, 500.0 - run, null, null);
        var counts = new TokenCounts(depth + 1000, depth, 1000, 3, null, null);
        var output = new OutputStats("length", 5, 0, null, OutputStats.OutputClass.NORMAL);
        return new Sample(
                new SampleId(variant, 0, 0, Sample.Role.PROBE, new TestCase(depth, 1000, 3, 1), run, 0, 0),
                new Measurement(counts, timing, output, null),
                new Validation(List.of(faults), null));
    }

    private static List<List<String>> formatSpeeds(List<Series> series) {
        return series.stream()
                .flatMap(item -> SPEEDS.stream().map(metric -> ImportResult.formatCurve(item, metric)))
                .toList();
    }

    static Stream<String> renderOutputs() {
        Comparison comparison = Comparison.of(SWEEP.listSeries(), null);
        return Stream.of(
                new ComparisonMarkdown(comparison, SweepVariant.mapByName(SWEEP)).render(),
                new ComparisonMarkdown(comparison, Map.of()).render(),
                ComparisonCsv.render(comparison),
                BenchyCsv.render(SWEEP, ReportOptions.NONE),
                BenchyJson.render(SWEEP, ReportOptions.NONE),
                RequestsCsv.render(SWEEP, ReportOptions.NONE));
    }

    @ParameterizedTest(name = "{index}")
    @MethodSource("renderOutputs")
    void preservesNamesSpeedsAndContexts(String output) {
        ImportResult imported = ImportResult.of(output);

        assertThat(imported.getNames()).containsExactly("f16", "q8_0");
        assertThat(formatSpeeds(imported.series())).isEqualTo(formatSpeeds(SWEEP.listSeries()));
    }

    @Test
    void preservesConditionsAndFootnotesOfVariantTable() {
        ImportResult imported = ImportResult.of(
                SweepMarkdown.renderVariant(SWEEP, SWEEP.getVariants().getLast()));

        assertThat(imported.getOnlySeries().conditions())
                .isEqualTo(SWEEP.listSeries().getLast().conditions());
        assertThat(imported.getOnlySeries().notes())
                .map(String::valueOf)
                .anyMatch(note -> note.contains("stalled"))
                .noneMatch(note -> note.contains("p50"));
        assertThat(imported.notices()).isEmpty();
    }

    @Test
    void readsSampleLogFromFileAndStream(@TempDir Path directory) throws IOException {
        try (SampleLog sampleLog = SampleLog.create(directory, HEADER, text -> text)) {
            sampleLog.append(ENTRIES);
        }
        Path file = directory.resolve(SampleLog.FILE_NAME);
        ImportResult streamed = ImportResult.of(Files.readString(file) + "{\"type\":\"sam");

        assertThat(formatSpeeds(Importer.read(file, _ -> {}))).isEqualTo(formatSpeeds(SWEEP.listSeries()));
        assertThat(formatSpeeds(streamed.series())).isEqualTo(formatSpeeds(SWEEP.listSeries()));
        assertThat(streamed.notices())
                .singleElement()
                .asString()
                .startsWith("run.txt: ")
                .contains("line 12");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "a|b <i>*c*</i> & @d \\",
                "=SUM(1), \"x\"",
                "run c2",
                "a name so long that the short table at the top leaves out its middle"
            })
    void preservesSpecialNamesWithoutDuplicates(String name) {
        Comparison comparison = Comparison.of(
                List.of(
                        SWEEP.listSeries().getFirst().withName(name),
                        SWEEP.listSeries().getLast()),
                null);

        assertThat(ImportResult.of(new ComparisonMarkdown(comparison, Map.of()).render())
                        .getNames())
                .containsExactly(name, "q8_0");
        assertThat(ImportResult.of(ComparisonCsv.render(comparison)).getNames()).containsExactly(name, "q8_0");
    }

    @Test
    void preservesActualContextsInMarkdown() {
        List<Series> published = Importer.read(Path.of("sweeps/published/turbo3.md"), _ -> {});
        ImportResult imported =
                ImportResult.of(new ComparisonMarkdown(Comparison.of(published, null), Map.of()).render());

        assertThat(imported.getOnlySeries().points())
                .isEqualTo(published.getFirst().points());
    }

    @Test
    void preservesSpeedsAndContextsInLocalMaxxingRecords() {
        Map<String, Object> hardware = Map.of("hwClass", "CPU_ONLY");
        ImportResult imported = ImportResult.of(
                LocalMaxxingJson.render(SWEEP, new ReportOptions(false, false, "o/m", "Q8", null, hardware)));

        assertThat(imported.getNames()).containsExactly("f16", "q8_0");
        assertThat(ImportResult.formatCurve(imported.series().getLast(), Metric.TG))
                .containsExactly("d0 n3 at 1000: 45.00", "d4096 n3 at 5096: 20.00");
    }

    @Test
    void subtractsPrefillTokensFromDepthInLogCsv() {
        ImportResult imported = ImportResult.of(
                "series,metric,depth,tokens,concurrency,mean,std\nlog,pp,900,100,1,50,\nlog,pp,2000,300,1,40,\nlog,tg,2000,9,1,1");

        assertThat(imported.formatCurve(Metric.PP))
                .containsExactly("d900 n100 at 800: 50.00", "d2000 n300 at 1700: 40.00");
        assertThat(imported.notices()).singleElement().asString().contains("line 4");
    }

    @Test
    void usesComparisonTableIfFullTablesAreOmitted() {
        String comparison =
                new ComparisonMarkdown(Comparison.of(SWEEP.listSeries(), null), SweepVariant.mapByName(SWEEP)).render();
        ImportResult imported = ImportResult.of(comparison.substring(0, comparison.indexOf("<details><summary>q8_0")));

        assertThat(imported.getNames()).containsExactlyInAnyOrder("f16", "q8_0");
        assertThat(imported.series())
                .filteredOn(series -> series.name().equals("q8_0"))
                .flatMap(series -> ImportResult.formatCurve(series, Metric.TG))
                .containsExactly("d0 n0 at 0: 45.00", "d4096 n0 at 4096: 20.00");
        assertThat(imported.notices()).isEmpty();
    }

    @Test
    void preservesActualContextsInCsv() {
        List<Series> published = Importer.read(Path.of("sweeps/published/turbo3.md"), _ -> {});
        Series imported = ImportResult.of(ComparisonCsv.render(Comparison.of(published, null)))
                .getOnlySeries();

        assertThat(imported.getPoints(Metric.TG).getLast().context())
                .isCloseTo(published.getFirst().getPoints(Metric.TG).getLast().context(), withinPercentage(0.1));
        assertThat(imported.notes()).singleElement().asString().contains("91%");
    }

    @Test
    void preservesDriftAndKvSize() {
        var conditions = new RunConditions.Builder()
                .withModel("m")
                .withKvType("f16")
                .withKvMib(8.62)
                .withContext(8192)
                .withDrift(0.25)
                .build();
        Series drifted = SeriesFixtures.withConditions(SWEEP.listSeries().getFirst(), conditions);
        Comparison comparison =
                Comparison.of(List.of(drifted, SWEEP.listSeries().getLast()), null);

        assertThat(ImportResult.of(new ComparisonMarkdown(comparison, Map.of()).render())
                        .series()
                        .getFirst()
                        .conditions())
                .isEqualTo(conditions);
    }
}
