package depthsweep.server.dialect.ollama;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import depthsweep.demo.TinyModel.Layout;
import depthsweep.metrics.ResultCell;
import depthsweep.metrics.VariantResult;
import depthsweep.plan.Dialect;
import depthsweep.samplelog.entry.Fault;
import depthsweep.samplelog.entry.Sample;
import depthsweep.testing.CliRunner;
import depthsweep.testing.RealPrograms;
import depthsweep.testing.RunningServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Isolated;
import tools.jackson.databind.json.JsonMapper;

/** Runs whole commands against a real Ollama, which has no tokenizer endpoint and may report no cached count. */
@Isolated("Cache hits are inferred from timing")
class OllamaTest {
    @TempDir
    static Path home;

    @AutoClose
    static RunningServer ollama;

    @TempDir
    Path directory;

    @BeforeAll
    static void startOllama() throws IOException, InterruptedException {
        ollama = RunningServer.startOllama(home, RealPrograms.getModelFile(Layout.DENSE));
    }

    @Test
    void measuresDepthsBeyondDefaultContext() {
        var cli = new CliRunner(directory);
        cli.run("--out out --depth 0 6K --pp 256 --runs 1 --base-url", ollama.url())
                .assertExitStatus(0);

        VariantResult variant = cli.readSweep("out").getVariants().getFirst();
        assertThat(requireNonNull(variant.getSession()).server().dialect()).isEqualTo(Dialect.OLLAMA);
        // A retry after a slow moment is allowed, but the last attempt must have hit the cache.
        Sample probe = variant.getSamples().stream()
                .filter(sample -> sample.testCase().depth() > 0 && sample.role() == Sample.Role.PROBE)
                .toList()
                .getLast();
        assertThat(probe.faults()).noneMatch(Fault::invalidatesSample);
        assertThat(probe.counts().prompt()).isCloseTo(6144 + 256, withinPercentage(1));
        assertThat(probe.counts().generated()).isEqualTo(32);
        assertThat(variant.getCells()).hasSize(2).allMatch(ResultCell::hasSpeed);
    }

    @Test
    void detectsTruncationOnOpenAiEndpoint() {
        CliRunner.CliResult result = new CliRunner(directory)
                .run("--server openai --depth 0 4K --pp 512 --tg 8 --runs 1 --no-warmup --base-url", ollama.url())
                .assertExitStatus(1);

        assertThat(result.out()).contains("No value: the server truncated the prompt");
    }

    @Test
    void omitsMetricsIfClientsEvictEachOther() {
        var cli = new CliRunner(directory);
        CliRunner.CliResult result = cli.run(
                        "--out out --depth 6K --pp 256 --tg 8 --runs 1 --concurrency 2 --base-url", ollama.url())
                .assertExitStatus(1);

        assertThat(CliRunner.getValidProbes(cli.readSweep("out").getVariants().getFirst()))
                .isEmpty();
        assertThat(result.out()).contains("not served from the cache");
        assertThat(result.err()).containsOnlyOnce("OLLAMA_NUM_PARALLEL");
    }

    @Test
    void launchesOncePerKvType() throws IOException {
        Map<String, Object> plan = Map.of(
                "command", List.of(RealPrograms.locateOllama().toString(), "serve"),
                "env", RunningServer.buildOllamaEnvironment(home));
        Files.writeString(directory.resolve("plan.yaml"), JsonMapper.shared().writeValueAsString(plan));

        CliRunner.CliResult result = new CliRunner(directory)
                .run("run plan.yaml --kv f16 q8_0 --depth 0 --pp 256 --tg 8 --runs 1 --no-warmup");

        assertThat(result.out()).as(result.err()).contains("kv: f16 |", "kv: q8_0 |", "pp256");
    }
}
