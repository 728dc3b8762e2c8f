package depthsweep.progress;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import depthsweep.common.MessageSink;
import depthsweep.engine.SweepFixture;
import depthsweep.plan.Dialect;
import depthsweep.plan.Plan;
import depthsweep.plan.parse.OptionKey;
import depthsweep.redact.SweepRedactor;
import depthsweep.testing.TestPlans;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ProgressTest {
    private final ByteArrayOutputStream output = new ByteArrayOutputStream();
    private final PrintStream stream = new PrintStream(output, true, UTF_8);

    @Test
    void estimatesRemainingTimeOnceTwoDepthsAreMeasured() throws InterruptedException {
        var sweep = new SweepFixture(Map.of(OptionKey.DEPTH, "0-16K+4K", OptionKey.RUNS, "2"), "a");
        sweep.config.dialect = Dialect.LLAMA_SERVER;
        sweep.config.pp = 1000;
        sweep.config.halvingDepth = 8192;
        List<String> lines = new ArrayList<>();
        List<Long> lineNanos = new ArrayList<>();
        MessageSink messages = line -> {
            if (line.startsWith("a [")) {
                lines.add(line);
                lineNanos.add(sweep.server.getClock().nanoTime());
            }
        };

        sweep.createRunner(new ProgressDisplay(sweep.context, messages, null)).run();

        assertThat(lines).hasSize(5);
        assertThat(lines.get(1)).startsWith("a [2/5] depth 4K  pp 653 t/s  tg 128 t/s  ~");
        double actualSeconds = (lineNanos.getLast() - lineNanos.get(1)) / 1e9;
        assertThat(Double.parseDouble(lines.get(1).replaceAll(".*~| s left", "")))
                .isCloseTo(actualSeconds, within(1.5));
        assertThat(lines.getLast()).doesNotContain("left");
    }

    @Test
    void updatesBarInPlaceOnTerminal() throws InterruptedException {
        var sweep = new SweepFixture(Map.of(OptionKey.DEPTH, "0,1K", OptionKey.RUNS, "1"), "a-long-variant-name");

        sweep.createRunner(new ProgressDisplay(sweep.context, stream::println, stream))
                .run();

        String text = output.toString(UTF_8).replace(System.lineSeparator(), "\n");
        assertThat(text).endsWith("\n");
        assertThat(List.of(text.substring(text.indexOf('\r') + 1, text.length() - 1)
                        .split("\r")))
                .allMatch(line -> line.length() == 79)
                .map(line -> line.substring(0, 34).strip())
                .containsExactly(
                        "a-long-var [------------]",
                        "a-long-var [######------] depth 0",
                        "a-long-var [############] depth 1K");
    }

    @Test
    void redactsRemoteHostInBenchyEvents() throws InterruptedException {
        var sweep = new SweepFixture(Map.of(OptionKey.DEPTH, "0", OptionKey.RUNS, "1"), "");
        Plan plan = TestPlans.of(Map.of(OptionKey.BASE_URL, "https://gpu.example.test:8443"));

        sweep.createRunner(BenchyProgressWriter.start(stream, plan, SweepRedactor.of(plan, Map.of())::redact))
                .run();

        assertThat(output.toString(UTF_8)).contains("\"base_url\":\"https://<host 1>:8443\"");
    }
}
