package depthsweep.importing;

import static org.assertj.core.api.Assertions.assertThat;

import depthsweep.series.Metric;
import java.util.Locale;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LlamaBenchImportTest {
    private static final String HEADER = "| model | size | backend | type_k | fa | test | t/s |\n|-|-|-|-|-|-|-|\n";

    @Test
    void splitsByDifferingColumnsAndMergesContinuedTables() {
        ImportResult result = ImportResult.of(
                HEADER + """
                | m | 1 GiB | CUDA | f16 | 1 | tg128 | 90.00 ± 1.00 |
                | m | 1 GiB | CUDA | q8_0 | 0 | tg128 | 70.00 ± 1.00 |
                | m | 1 GiB | CUDA | q8_0 | 1 | tg 128 | 80.00 ± 1.00 |
                | m | 1 GiB | CUDA | q8_0 | 1 | pp512+tg128 | 300.00 ± 1.00 |

                """ + HEADER + "| m | 1 GiB | CUDA | f16 | 1 | tg128 @ d4096 | 60.00 ± 0.00 |\n");

        assertThat(result.getNames()).containsExactly("f16", "q8_0/f16 fa=0", "q8_0/f16 fa=1");
        assertThat(ImportResult.formatCurve(result.series().getFirst(), Metric.TG))
                .containsExactly("d0 n128 at 0: 90.00 ± 1.00", "d4096 n128 at 4096: 60.00");
        assertThat(result.notices()).singleElement().asString().contains("line 6", "neither speed");
    }

    @Test
    void readsPromptSizesWithoutDepthAsColdPrefill() {
        ImportResult result = ImportResult.of("""
                model_filename,n_prompt,n_gen,avg_ts,stddev_ts
                "models/a.gguf","512","0","900.5","2"
                "models/a.gguf","8192","0","700","0"
                "models/a.gguf","0","128","50","1"
                """);

        assertThat(result.formatCurve(Metric.COLD_PP))
                .containsExactly("d0 n512 at 512: 900.50 ± 2.00", "d0 n8192 at 8192: 700.00");
        assertThat(result.formatCurve(Metric.TG)).containsExactly("d0 n128 at 0: 50.00 ± 1.00");
        assertThat(result.getOnlySeries().conditions().model()).isEqualTo("a.gguf");
    }

    @ParameterizedTest
    @ValueSource(strings = {"%s\n%s\n", "[%s,%s]", "loading\n[\n%s,\nggml: noise\n%s\n]\ndone [1]\n", "[\n%s,\n%s"})
    void readsJsonInAnyWrapping(String layout) {
        String test = "{\"model_type\": \"m\", \"n_prompt\": 512, \"n_gen\": 0, \"n_depth\": %d, \"avg_ts\": %s}";
        ImportResult result = ImportResult.of(String.format(
                Locale.ROOT,
                layout,
                String.format(Locale.ROOT, test, 0, "900.125"),
                String.format(Locale.ROOT, test, 4096, "700")));

        assertThat(result.formatCurve(Metric.PP)).containsExactly("d0 n512 at 0: 900.13", "d4096 n512 at 4096: 700.00");
        assertThat(result.notices()).isEmpty();
    }

    @Test
    void skipsOnlyTruncatedJsonLine() {
        ImportResult result = ImportResult.of("""
                {"n_prompt": 0, "n_gen": 8, "n_depth": 0, "avg_ts": 50}
                {"n_prompt": 0, "n_gen": 8, "n_depth": 100, "avg_ts": 4
                {"n_prompt": 0, "n_gen": 8, "n_depth": 200, "avg_ts": 30}
                """);

        assertThat(result.formatCurve(Metric.TG)).containsExactly("d0 n8 at 0: 50.00", "d200 n8 at 200: 30.00");
        assertThat(result.notices()).singleElement().asString().startsWith("run.txt: line 2: ");
    }

    @Test
    void readsSideBySideRunsAndIgnoresRatioColumn() {
        ImportResult result = ImportResult.of("""
                | model | test | t/s (main) | t/s (PR) | Speedup |
                | m | tg64@pp4096 | 40.00 ± 0.10 | 44.00 ± 0.20 | 1.100 |
                """);

        assertThat(result.getNames()).containsExactly("main", "PR");
        assertThat(ImportResult.formatCurve(result.series().getLast(), Metric.TG))
                .containsExactly("d4096 n64 at 4096: 44.00 ± 0.20");
    }

    @Test
    void readsSummaryUnlessItDuplicatesFullTable() {
        String summary = "| Model | pp512 (t/s) |\n|-|-|\n| small | 4,770 |\n\n";

        assertThat(ImportResult.of(summary).formatCurve(Metric.PP)).containsExactly("d0 n512 at 0: 4770.00");
        assertThat(ImportResult.of(summary + HEADER + "| m | 1 GiB | CUDA | f16 | 1 | pp512 | 4770.21 ± 9.00 |\n")
                        .formatCurve(Metric.PP))
                .containsExactly("d0 n512 at 0: 4770.21 ± 9.00");
    }

    @Test
    void readsTableWithRowPerDepth() {
        ImportResult result = ImportResult.of(
                "| depth | f16 tg t/s | q8_0 tg t/s | tg ratio |\n|-|-|-|-|\n| 32K | 40.5 | 36 | 0.89 |\n");

        assertThat(result.getNames()).containsExactly("f16", "q8_0");
        assertThat(ImportResult.formatCurve(result.series().getFirst(), Metric.TG))
                .containsExactly("d32768 n0 at 32768: 40.50");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "| PP | TG | N_KV | T_PP s | S_PP t/s | T_TG s | S_TG t/s |\n|-|-|-|-|-|-|-|\n| 512 | 128 | 1024 | 0.512 | 1000.00 | 2.560 | 50.00 |\n",
                "| 512 | 128 | 1024 | 0.512 | 1000.00 | 2.560 | 50.00 |\n",
                "{\"pp\": 512, \"tg\": 128, \"n_kv\": 1024, \"speed_pp\": 1000.0, \"speed_tg\": 50.0}\n"
            })
    void readsSweepBenchKvSizeAsDepth(String text) {
        ImportResult result = ImportResult.of(text);

        assertThat(result.formatCurve(Metric.PP)).containsExactly("d1024 n512 at 1024: 1000.00");
        assertThat(result.formatCurve(Metric.TG)).containsExactly("d1024 n128 at 1024: 50.00");
    }

    @Test
    void usesPromptSizeAsBatchedGenerationDepth() {
        ImportResult result = ImportResult.of("""
                | PP | TG | B | N_KV | S_PP t/s | S_TG t/s |
                | 512 | 32 | 2 | 1088 | 700.00 | 26.00 |
                | 512 | 64 | 2 | 1152 | 701.00 | 25.00 |
                | 4096 | 32 | 2 | 8256 | 650.00 | 24.00 |
                """);

        assertThat(result.formatCurve(Metric.COLD_PP))
                .containsExactly("d0 n512 c2 at 512: 700.00", "d0 n4096 c2 at 4096: 650.00");
        assertThat(result.formatCurve(Metric.TG))
                .containsExactly(
                        "d512 n32 c2 at 512: 26.00", "d512 n64 c2 at 512: 25.00", "d4096 n32 c2 at 4096: 24.00");
    }
}
