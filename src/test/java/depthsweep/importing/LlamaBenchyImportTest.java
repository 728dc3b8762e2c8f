package depthsweep.importing;

import static org.assertj.core.api.Assertions.assertThat;

import depthsweep.series.Metric;
import depthsweep.series.Series;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

public class LlamaBenchyImportTest {
    public static final String HEADER = """
            | model | test | t/s | peak t/s | ttfr (ms) | est_ppt (ms) | e2e_ttft (ms) |
            |:------|-----:|----:|---------:|----------:|-------------:|--------------:|
            """;
    public static final String COLD_ROWS = """
            | m | pp1000 | 2000.00 ± 4.00 | | 510.00 ± 1.00 | 500.00 ± 1.00 | 511.00 ± 1.00 |
            | m | tg32 | 50.00 ± 0.50 | 52.00 ± 0.50 | | | |
            | m | pp1000 @ d4000 | 1250.00 ± 0.00 | | 4010.00 ± 0.00 | 4000.00 ± 0.00 | 4011.00 ± 0.00 |
            | m | tg32 @ d4000 | 40.00 ± 0.00 | 41.00 ± 0.00 | | | |
            """;

    @Test
    void infersColdIfTokenCountMatchesWholePrompt() {
        ImportResult result = ImportResult.of(HEADER + COLD_ROWS);

        assertThat(result.formatCurve(Metric.COLD_PP))
                .containsExactly("d0 n1000 at 1000: 2000.00 ± 4.00", "d4000 n1000 at 5000: 1250.00");
        assertThat(result.formatCurve(Metric.PP)).isEmpty();
        assertThat(result.formatCurve(Metric.TG))
                .containsExactly("d0 n32 at 1000: 50.00 ± 0.50", "d4000 n32 at 5000: 40.00");
        assertThat(result.formatCurve(Metric.COLD_E2E_TTFT)).endsWith("d4000 n1000 at 5000: 4011.00");
        assertThat(result.getNames()).containsExactly("run");
        assertThat(result.notices()).isEmpty();
    }

    @Test
    void infersCachedIfTokenCountMatchesProbe() {
        ImportResult result = ImportResult.of("""
                | model | test | t/s | ttfr (ms) |
                | m | pp1000 @ d4000 | 1250.00 | 820.00 |
                """);

        assertThat(result.formatCurve(Metric.PP)).containsExactly("d4000 n1000 at 4000: 1250.00");
    }

    @Test
    void readsContextLoadAsColdAndOtherRowsAsCached() {
        ImportResult result = ImportResult.of("""
                | model | test | t/s |
                | m | ctx_pp @ d4000 | 1600.00 |
                | m | ctx_tg @ d4000 | 44.00 |
                | m | pp1000 @ d4000 | 1250.00 |
                | m | tg32 @ d4000 | 40.00 |
                """);

        assertThat(result.formatCurve(Metric.COLD_PP)).containsExactly("d4000 n0 at 4000: 1600.00");
        assertThat(result.formatCurve(Metric.PP)).containsExactly("d4000 n1000 at 4000: 1250.00");
        assertThat(result.formatCurve(Metric.TG)).containsExactly("d4000 n32 at 5000: 40.00");
        assertThat(result.getOnlySeries().notes()).singleElement().asString().contains("ctx_tg");
    }

    @Test
    void joinsGenerationRowWithPrecedingPrefillRow() {
        ImportResult result = ImportResult.of("""
                | model | test | t/s (total) | t/s (req) |
                | m | pp1000 (c2) | 900.00 | 500.00 |
                | m | tg32 (c2) | 80.00 | 41.00 |
                | m | pp8000 (c2) | 800.00 | 450.00 |
                | m | tg32 (c2) | 60.00 | 31.00 |
                """);

        assertThat(result.formatCurve(Metric.TG))
                .containsExactly("d0 n32 c2 at 1000: 80.00", "d0 n32 c2 at 8000: 60.00");
        assertThat(result.formatCurve(Metric.TG_PER_REQUEST)).endsWith("d0 n32 c2 at 8000: 31.00");
        assertThat(result.formatCurve(Metric.COLD_PP)).endsWith("d0 n8000 c2 at 8000: 800.00");
    }

    @Test
    void usesActualPromptSizesOfPublishedTable() {
        Series series =
                Importer.read(Path.of("sweeps/published/turbo3.md"), _ -> {}).getFirst();

        assertThat(series.name()).isEqualTo("turbo3");
        assertThat(ImportResult.formatCurve(series, Metric.TG)).hasSize(64).endsWith("d258048 n32 at 235742: 11.78");
        assertThat(series.notes()).singleElement().asString().contains("91%");
    }

    @Test
    void reportsEmptyFirstChunk() {
        ImportResult result = ImportResult.of(HEADER + "| m | pp1000 | 200000.00 | | 15.00 | 5.00 | 900.00 |\n");

        assertThat(result.getOnlySeries().notes()).singleElement().asString().contains("too high");
    }

    @Test
    void usesCachingModeDeclaredInJson() {
        ImportResult result = ImportResult.of("""
                {"benchmarks": [{"concurrency": 1, "context_size": 4000, "prompt_size": 1000, "response_size": 32,
                  "is_context_prefill_phase": false, "ttfr": null,
                  "pp_throughput": {"mean": 1250.0, "std": 10.0, "values": [1240.0, 1260.0]},
                  "tg_throughput": {"mean": 40.0, "std": 0.0, "values": [40.0]},
                  "throughput_over_time": [[[0.5, 20], [1.1, 40], [2.0, 41], [3.0, 39], [4.0, 38]]]}],
                 "model": "m", "prefix_caching_enabled": true}
                """);

        assertThat(result.formatCurve(Metric.PP)).containsExactly("d4000 n1000 at 4000: 1250.00 ± 10.00");
        assertThat(result.getOnlySeries()
                        .getPoints(Metric.PP)
                        .getFirst()
                        .getSummary()
                        .values())
                .containsExactly(1240.0, 1260.0);
        assertThat(result.formatCurve(Metric.TG)).containsExactly("d4000 n32 at 5000: 40.00");
        assertThat(result.getOnlySeries().timeSeries().getFirst().tokensPerSecond())
                .containsExactly(40, 41, 39, 38);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "model,test_name,t_s_mean,t_s_std,est_ppt_mean,est_ppt_std\r\nm,pp1000 @ d4000,1250.5,2.5,3998.4,1\r\n",
                "model, test_name, t_s_mean, t_s_std, est_ppt_mean, est_ppt_std\n\"m\", \"pp1000 @ d4000\", 1250.5, 2.5, 3998.4, 1",
                "My results;;\n\nMODEL;Test Name;T_S_MEAN;T_S_STD;EST_PPT_MEAN;EST_PPT_STD\n;;;;;\nm;PP1000 @ D4000;1.250,5;2,5;3998,4;1\n",
                "model\ttest_name\tt_s_mean\tt_s_std\test_ppt_mean\test_ppt_std\nm\tpp1000 @ d4000\t1,250.5\t2.5\t3998.4\t1\n"
            })
    void readsCsvDialects(String csv) {
        ImportResult result = ImportResult.of(csv);

        assertThat(result.formatCurve(Metric.COLD_PP)).containsExactly("d4000 n1000 at 5000: 1250.50 ± 2.50");
        assertThat(result.notices()).isEmpty();
    }
}
