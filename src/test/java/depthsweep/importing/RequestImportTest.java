package depthsweep.importing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import depthsweep.series.Metric;
import depthsweep.series.RunConditions;
import depthsweep.series.Series;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RequestImportTest {
    private static String formatTimingLines(int task, int processed, int generated, int finalTokens) {
        return String.format(Locale.ROOT, """
                slot print_timing: id  0 | task %1$d | prompt eval time = 100.00 ms / %2$d tokens ( 1.00 ms per token, 900.50 tokens per second)
                slot print_timing: id  0 | task %1$d |        eval time = 100.00 ms / %3$d tokens ( 1.00 ms per token,  40.25 tokens per second)
                slot      release: id  0 | task %1$d | stop processing: n_tokens = %4$d, truncated = 0
                """, task, processed, generated, finalTokens);
    }

    private static String formatLaunchLine(int task) {
        return "slot launch_slot_: id  0 | task " + task + " | processing task\n";
    }

    @Test
    void readsValidRequestsAsSeriesPerCase() {
        ImportResult result = ImportResult.of("""
                case,valid,validation_errors,prompt_tokens,cached_tokens,completion_tokens,prefill_tps,decode_tps,client_ttft_s,power_mean_w
                a,True,,8000,0,64,1000,40,8.1 s,200
                a,True,,8000,0,60,1002,42,8.1,200
                a,False,"cut,
                short",8000,0,3,9,9,9,9
                b,True,,9000,8000,64,500,30,2,
                Total,,,33000,8000,191,2511,121,27,409
                """);
        Series a = result.series().getFirst();

        assertThat(result.getNames()).containsExactly("a", "b");
        assertThat(ImportResult.formatCurve(a, Metric.TG)).containsExactly("d8000 n64 at 8000: 41.00 ± 1.41");
        assertThat(ImportResult.formatCurve(a, Metric.COLD_PP)).containsExactly("d8000 n8000 at 8000: 1001.00 ± 1.41");
        assertThat(a.getPoints(Metric.COLD_E2E_TTFT).getFirst().getMean()).isCloseTo(8100, within(1e-6));
        assertThat(ImportResult.formatCurve(result.series().getLast(), Metric.PP))
                .containsExactly("d9000 n1000 at 8000: 500.00");
        assertThat(result.notices()).hasSize(2).first().asString().contains("line 4", "cut, short");
    }

    @Test
    void usesContextAtGenerationAsLogDepth() {
        ImportResult result = ImportResult.of("srv load_model: loading model '/home/ann/m.gguf'\n"
                + "llama_kv_cache: size = 96.00 MiB ( 8192 cells), K (q8_0): 48.00 MiB, V (q8_0): 48.00 MiB\n"
                + formatTimingLines(0, 1000, 50, 1049) + formatTimingLines(7, 200, 50, 1298)
                + formatTimingLines(9, 300, 1, 1598) + formatLaunchLine(11));

        assertThat(result.formatCurve(Metric.TG))
                .containsExactly("d1000 n50 at 1000: 40.25", "d1249 n50 at 1249: 40.25");
        assertThat(result.formatCurve(Metric.COLD_PP)).containsExactly("d1000 n1000 at 1000: 900.50");
        assertThat(result.formatCurve(Metric.PP))
                .containsExactly("d1249 n200 at 1049: 900.50", "d1598 n300 at 1298: 900.50");
        assertThat(result.getOnlySeries().conditions())
                .extracting(RunConditions::model, RunConditions::kvType)
                .containsExactly("m.gguf", "q8_0");
        assertThat(result.notices()).singleElement().asString().contains("line 12", "without its timings");
    }

    @Test
    void readsLogOfOlderBuilds() {
        ImportResult result = ImportResult.of("""
                slot      release: id  0 | task 3 | stop processing: n_past = 549, truncated = 0
                slot print_timing: id  0 | task 3 |
                prompt eval time = 100.00 ms / 100 tokens ( 1.00 ms per token, 1000.00 tokens per second)
                       eval time = 1000.00 ms / 50 tokens ( 20.00 ms per token, 50.00 tokens per second)
                """);

        assertThat(result.formatCurve(Metric.TG)).containsExactly("d500 n50 at 500: 50.00");
    }

    @Test
    void readsOverlappingRequestsAsPerRequestSpeeds() {
        ImportResult result = ImportResult.of(formatLaunchLine(1)
                + formatLaunchLine(2)
                + formatTimingLines(1, 100, 50, 149)
                + formatTimingLines(2, 200, 50, 249)
                + formatLaunchLine(3)
                + formatTimingLines(3, 300, 50, 349));

        assertThat(result.formatCurve(Metric.TG)).containsExactly("d300 n50 at 300: 40.25");
        assertThat(result.formatCurve(Metric.TG_PER_REQUEST))
                .containsExactly("d100 n50 c2 at 100: 40.25", "d200 n50 c2 at 200: 40.25");
    }

    @Test
    void createsSeriesPerServerStart() {
        String start = "srv load_model: loading model 'm.gguf'\n";

        assertThat(ImportResult.of(
                                start + formatTimingLines(0, 100, 50, 149) + start + formatTimingLines(0, 200, 50, 249))
                        .getNames())
                .containsExactly("run (1)", "run (2)");
    }

    @Test
    void readsProgressLinesAsTimeSeries() {
        String progress = IntStream.rangeClosed(1, 4)
                .mapToObj(i -> "slot print_timing: id 0 | task 0 | n_gen = " + 30 * i + ", tg = 10.00 t/s, tg_3s = 1"
                        + i + ".00 t/s\n")
                .collect(Collectors.joining());
        ImportResult result = ImportResult.of(progress + formatTimingLines(0, 100, 130, 229));

        assertThat(result.formatCurve(Metric.TG)).containsExactly("d100 n130 at 100: 40.25");
        assertThat(result.getOnlySeries().timeSeries().getFirst().seconds()).containsExactly(3, 6, 9, 12);
        assertThat(result.getOnlySeries().timeSeries().getFirst().tokensPerSecond())
                .containsExactly(11, 12, 13, 14);
    }

    @Test
    void readsSubmittedAndDisplayedLocalMaxxingRecords() {
        assertThat(ImportResult.of(
                                "{\"hfId\": \"o/m\", \"tokSOut\": 48.5, \"promptTokens\": 512, \"prefillTokens\": 4096, \"outputTokens\": 32}")
                        .formatCurve(Metric.TG))
                .containsExactly("d4096 n32 at 4608: 48.50");
        assertThat(ImportResult.of(
                                "[{\"Output\": \"48.5 tok/s\", \"TTFT\": \"300 ms\", \"Prompt tokens\": \"9000\", \"Prefill tokens\": \"9000\"}]")
                        .formatCurve(Metric.E2E_TTFT))
                .containsExactly("d9000 n0 at 9000: 300.00");
    }
}
