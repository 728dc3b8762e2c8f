package depthsweep.report.export;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import depthsweep.common.UserException;
import depthsweep.metrics.SweepResult;
import depthsweep.plan.Dialect;
import depthsweep.plan.parse.OptionKey;
import depthsweep.report.ReportOptions;
import depthsweep.report.json.BenchyJson;
import depthsweep.report.json.LocalMaxxingJson;
import depthsweep.report.markdown.SweepMarkdown;
import depthsweep.samplelog.entry.Fault;
import depthsweep.samplelog.entry.GpuState;
import depthsweep.samplelog.entry.HardwareMetrics;
import depthsweep.samplelog.entry.HostInfo;
import depthsweep.samplelog.entry.Measurement;
import depthsweep.samplelog.entry.OutputStats;
import depthsweep.samplelog.entry.RequestTiming;
import depthsweep.samplelog.entry.Sample;
import depthsweep.samplelog.entry.SampleId;
import depthsweep.samplelog.entry.SampleLogEntry;
import depthsweep.samplelog.entry.ServerInfo;
import depthsweep.samplelog.entry.SessionInfo;
import depthsweep.samplelog.entry.StartupInfo;
import depthsweep.samplelog.entry.SweepHeader;
import depthsweep.samplelog.entry.TestCase;
import depthsweep.samplelog.entry.TokenCounts;
import depthsweep.samplelog.entry.Validation;
import depthsweep.samplelog.entry.VariantEnd;
import depthsweep.testing.TestPlans;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.MappingIterator;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.dataformat.csv.CsvMapper;
import tools.jackson.dataformat.csv.CsvSchema;

class SweepReportsTest {
    private static final long SENT_UNIX_MICROS = 1_800_000_000_000_000L;
    private static final HostInfo HOST =
            new HostInfo("Linux", "Some CPU", 8, 65_536L, List.of(new HostInfo.Gpu("Some GPU", 24_576.0, null)));

    private static SessionInfo createSession(
            String variant, String model, SessionInfo.CacheVerificationMode cacheMode) {
        return new SessionInfo(
                variant,
                new ServerInfo(Dialect.LLAMA_SERVER, "b1", model, 8192, 1, null, null),
                cacheMode,
                List.of(0, 4096),
                1.5,
                new StartupInfo(
                        List.of("/opt/bin/server", "-m", "/models/m.gguf"),
                        "q8_0",
                        List.of(),
                        64.0,
                        null,
                        new GpuState(1000.0, null, null, null)),
                HOST,
                new GpuState(5000.0, null, null, null),
                "text",
                List.of(),
                null,
                null);
    }

    /** Prefills 1000 tokens in 500 ms, then generates 3 tokens {@code gapMs} apart, at 100 W. */
    private static Sample createProbe(String variant, int depth, int run, int gapMs, Fault... faults) {
        return createSample(variant, Sample.Role.PROBE, new TestCase(depth, 1000, 3, 1), run, 0, gapMs, faults);
    }

    private static Sample createSample(
            String variant, Sample.Role role, TestCase testCase, int run, int client, int gapMs, Fault... faults) {
        long[] arrivalMicros = {510_000, 510_000 + gapMs * 1000L, 510_000 + gapMs * 2000L};
        var measurement = new Measurement(
                new TokenCounts(testCase.depth() + 1000, testCase.depth(), 1000, 3, 4, 1),
                new RequestTiming(
                        SENT_UNIX_MICROS, 505_000L, arrivalMicros, new float[] {1, 1, 1}, 600_000, 500.0, null, null),
                new OutputStats("length", 5, 4, 1, OutputStats.OutputClass.NORMAL),
                new HardwareMetrics(900.0, 100.0, null, null, null));
        return new Sample(
                new SampleId(variant, 0, 0, role, testCase, run, 0, client),
                measurement,
                faults.length == 0 ? Validation.VALID : new Validation(List.of(faults), "=cmd(), see ~/logs/a.txt"));
    }

    private static SweepResult createSweep(Map<OptionKey, String> values, SampleLogEntry... entries) {
        return new SweepResult(
                new SweepHeader(1, "1.2", Instant.ofEpochSecond(1_800_000_000), "s", TestPlans.of(values, "server")),
                List.of(entries));
    }

    private static SweepResult createTwoVariantSweep(String model) {
        return createSweep(
                Map.of(OptionKey.KV, "q8_0 q4_0", OptionKey.DEPTH, "0 4K"),
                createSession("q8_0", model, SessionInfo.CacheVerificationMode.REPORTED),
                createProbe("q8_0", 0, 0, 10),
                createProbe("q8_0", 0, 1, 20),
                createProbe("q8_0", 4096, 0, 25),
                createProbe("q8_0", 4096, 1, 1, Fault.STALLED),
                new VariantEnd(
                        "q8_0",
                        VariantEnd.Outcome.COMPLETE,
                        null,
                        null,
                        List.of("loaded C:\\models\\m.gguf and /srv/x/d.gguf via /v1/models"),
                        null),
                new VariantEnd("q4_0", VariantEnd.Outcome.FAILED, null, "out of <memory>", List.of(), null));
    }

    private static JsonNode parseJson(String text) {
        return JsonMapper.shared().readTree(text);
    }

    private static List<Map<String, String>> parseCsv(String text) {
        try (MappingIterator<Map<String, String>> rows = CsvMapper.shared()
                .readerForMapOf(String.class)
                .with(CsvSchema.emptySchema().withHeader())
                .readValues(text)) {
            return rows.readAll();
        }
    }

    @Test
    void rendersMarkdownTableFootnotesAndFooter() {
        SweepResult sweep = createTwoVariantSweep("a|b");
        assertThat(SweepMarkdown.renderVariant(sweep, sweep.getVariants().getFirst()))
                .isEqualTo("""
                | model |               test |            t/s |      peak t/s |     ttfr (ms) |  est_ppt (ms) | e2e_ttft (ms) |
                |:------|-------------------:|---------------:|--------------:|--------------:|--------------:|--------------:|
                | a\\|b  |             pp1000 | 2000.00 ± 0.00 |               | 505.00 ± 0.00 | 500.00 ± 0.00 | 510.00 ± 0.00 |
                | a\\|b  |                tg3 |  75.00 ± 35.36 | 75.00 ± 35.36 |               |               |               |
                | a\\|b  | pp1000 @ d4096 [1] |        2000.00 |               |        505.00 |        500.00 |        510.00 |
                | a\\|b  |    tg3 @ d4096 [1] |          40.00 |         40.00 |               |               |               |

                [1] Some runs are excluded: the stream stalled.

                Inter-token latency:

                - depth 0: p50 10.00 ms, p99 20.00 ms, max 20.00 ms; 25% of drafted tokens accepted
                - depth 4K: p50 25.00 ms, p99 25.00 ms, max 25.00 ms; 25% of drafted tokens accepted

                depthsweep (1.2)
                date: 2027-01-15 08:00:00 UTC | series: q8_0 | server: llama-server b1 | kv: q8_0 | context: 8192 \
                | pp: at depth (the new tokens alone, on top of the cached depth) | latency mode: api (1.50 ms) \
                | hardware: Some GPU | sampling: temperature 0.7, seed 42 | kv size: 64.00 MiB
                """);
    }

    @Test
    void reportsWhyVariantFailed() {
        SweepResult sweep = createTwoVariantSweep("m");
        assertThat(SweepMarkdown.renderVariant(sweep, sweep.getVariants().getLast()))
                .contains(
                        "Nothing was measured.", "- Failed: out of \\<memory\\>", "kv: q4_0 (asked for, not verified)")
                .doesNotContain("pp:");
        SweepResult labelled = createSweep(Map.of(OptionKey.LABEL, "turbo3"));
        assertThat(SweepMarkdown.renderVariant(labelled, labelled.getVariants().getFirst()))
                .contains("kv: turbo3 (stated, not verified)");
    }

    @Test
    void addsColumnsAndSuffixesForConcurrency() {
        var testCase = new TestCase(4096, 1000, 3, 2);
        SweepResult sweep = createSweep(
                Map.of(),
                createSession("", "m", SessionInfo.CacheVerificationMode.COLD_BY_REQUEST),
                createSample("", Sample.Role.CONTEXT, new TestCase(4096, 1000, 3, 1), 0, 0, 10),
                createSample("", Sample.Role.PROBE, testCase, 0, 0, 10),
                createSample("", Sample.Role.PROBE, testCase, 0, 1, 10));
        assertThat(SweepMarkdown.renderVariant(sweep, sweep.getVariants().getFirst())
                        .replaceAll(" +", " "))
                .contains(
                        "| t/s (total) | t/s (req) | peak t/s | peak t/s (req) |",
                        "| ctx_pp @ d4096 (c1) |",
                        "| tg3 @ d4096 (c2) | 200.00 | 100.00 ± 0.00 |",
                        "pp: cold (");
        assertThat(parseJson(BenchyJson.render(sweep, ReportOptions.NONE))
                        .path("prefix_caching_enabled")
                        .asBoolean())
                .isFalse();
    }

    @Test
    void writesJsonInLlamaBenchySchema() {
        JsonNode report = parseJson(BenchyJson.render(
                createTwoVariantSweep("m"), new ReportOptions(true, true, null, null, null, Map.of())));
        assertThat(report.propertyNames())
                .containsExactly(
                        "version",
                        "timestamp",
                        "latency_mode",
                        "latency_ms",
                        "model",
                        "prefix_caching_enabled",
                        "max_concurrency",
                        "benchmarks");
        assertThat(report.path("timestamp").asString()).isEqualTo("2027-01-15 08:00:00Z");
        JsonNode deepest = report.at("/benchmarks/1");
        assertThat(deepest.path("series").asString()).isEqualTo("q8_0");
        assertThat(deepest.path("tg_throughput"))
                .isEqualTo(parseJson("{\"mean\": 40.0, \"std\": 0.0, \"values\": [40.0]}"));
        assertThat(deepest.path("throughput_over_time")).isEqualTo(parseJson("[[[0.025, 40.0]]]"));
        assertThat(deepest.path("requests_throughput_over_time")).isEqualTo(parseJson("[[[[0.025, 40.0]]]]"));
    }

    @Test
    void writesVariantNameAndEscapesFormulasInCsv() {
        assertThat(OutputFormat.CSV.render(createTwoVariantSweep("=m"), ReportOptions.NONE))
                .startsWith(
                        "model,test_name,t_s_mean,t_s_std,t_s_req_mean,t_s_req_std,peak_ts_mean,peak_ts_std,peak_ts_req_mean,peak_ts_req_std,ttfr_mean,ttfr_std,est_ppt_mean,est_ppt_std,e2e_ttft_mean,e2e_ttft_std\r\n")
                .endsWith("'=m (q8_0),tg3 @ d4096,40.0,0.0,40.0,0.0,40.0,0.0,40.0,0.0,,,,,,\r\n");
    }

    @Test
    void listsInvalidRequestsWithoutSpeeds() {
        List<Map<String, String>> rows =
                parseCsv(OutputFormat.REQUESTS.render(createTwoVariantSweep("m"), ReportOptions.NONE));
        assertThat(rows).hasSize(4);
        assertThat(rows.get(2))
                .containsAllEntriesOf(Map.of(
                        "case",
                        "q8_0",
                        "valid",
                        "True",
                        "decode_tps",
                        "40.0",
                        "prefill_tps",
                        "2000.0",
                        "client_ttft_s",
                        "0.51",
                        "gap_p99_ms",
                        "25.0",
                        "tokens_per_joule",
                        "0.4",
                        "non_reasoning_tokens",
                        "2",
                        "temperature_peak_c",
                        "",
                        "ended_unix",
                        "1800000000.6"));
        assertThat(rows.get(3))
                .containsAllEntriesOf(Map.of(
                        "repeat",
                        "2",
                        "valid",
                        "False",
                        "validation_errors",
                        "stalled",
                        "timeout_hit",
                        "True",
                        "decode_tps",
                        "",
                        "prefill_tps",
                        "",
                        "detail",
                        "'=cmd(), see a.txt"));
    }

    @Test
    void summarizesEveryVariant() {
        JsonNode summary = parseJson(OutputFormat.SUMMARY.render(createTwoVariantSweep("m"), ReportOptions.NONE));
        assertThat(Stream.of(
                                "n_ok",
                                "n_total",
                                "avg_prompt_tps",
                                "draft_accept_rate",
                                "net_ready_mib",
                                "gap_max_ms",
                                "total_completion_tokens")
                        .map(name -> summary.path(0).path(name).asDouble()))
                .containsExactly(3.0, 4.0, 2000.0, 0.25, 4000.0, 25.0, 9.0);
        assertThat(summary.at("/0/interesting_lines/0").asString())
                .isEqualTo("loaded m.gguf and d.gguf via /v1/models");
        assertThat(summary.at("/1/errors/0").asString()).isEqualTo("out of <memory>");
        assertThat(summary.at("/1/avg_predicted_tps").isNull()).isTrue();
    }

    @Test
    void reportsFlagsForUnknownLocalMaxxingFields() {
        assertThatThrownBy(() -> LocalMaxxingJson.render(createTwoVariantSweep("m.gguf"), ReportOptions.NONE))
                .isInstanceOf(UserException.class)
                .hasMessageContainingAll("--hf-id", "--quantization")
                .hasMessageNotContaining("--hardware");
        JsonNode records = parseJson(LocalMaxxingJson.render(
                createTwoVariantSweep("m-UD-Q4_K_XL.gguf"),
                new ReportOptions(false, false, "org/m", null, null, Map.of("powerWatts", 350))));
        assertThat(records).hasSize(2);
        assertThat(Stream.of(
                                "/hfId",
                                "/quantization",
                                "/engineName",
                                "/tokSOut",
                                "/promptTokens",
                                "/prefillTokens",
                                "/hardware/vramGb",
                                "/hardware/powerWatts",
                                "/engineFlags/commandSnippet")
                        .map(path -> records.path(1).at(path).asString()))
                .containsExactly(
                        "org/m", "Q4_K_XL", "llama.cpp", "40.0", "1000", "4096", "24", "350", "server -m m.gguf");
    }
}
