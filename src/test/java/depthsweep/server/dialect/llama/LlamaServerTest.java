package depthsweep.server.dialect.llama;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import depthsweep.demo.TinyModel.Layout;
import depthsweep.metrics.ResultCell;
import depthsweep.metrics.VariantResult;
import depthsweep.plan.Dialect;
import depthsweep.samplelog.entry.Fault;
import depthsweep.samplelog.entry.Sample;
import depthsweep.samplelog.entry.ServerInfo;
import depthsweep.series.Metric;
import depthsweep.testing.CliRunner;
import depthsweep.testing.RealPrograms;
import depthsweep.testing.RunningServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs whole commands against a real llama-server. Its speeds are unknown, so the tests check token counts. */
class LlamaServerTest {
    @TempDir
    Path directory;

    private CliRunner cli;

    @BeforeEach
    void setUp() {
        cli = new CliRunner(directory);
    }

    private static List<String> buildServerCommand(Layout layout) {
        return RunningServer.buildLlamaCommand(RealPrograms.getModelFile(layout));
    }

    private VariantResult readOnlyVariant(String outputDirectory) {
        return cli.readSweep(outputDirectory).getVariants().getFirst();
    }

    private static List<Fault> listInvalidatingFaults(VariantResult variant) {
        return variant.getSamples().stream()
                .flatMap(sample -> sample.faults().stream())
                .filter(Fault::invalidatesSample)
                .toList();
    }

    @ParameterizedTest
    @EnumSource(Layout.class)
    void measuresExactDepthByServerCount(Layout layout) {
        cli.run("run --out out --depth 0-3K+1K --pp 512 --runs 2 --", buildServerCommand(layout))
                .assertExitStatus(0);

        VariantResult variant = readOnlyVariant("out");
        assertThat(variant.getCells())
                .extracting(cell -> cell.testCase().depth())
                .containsExactly(0, 1024, 2048, 3072);
        assertThat(listInvalidatingFaults(variant)).isEmpty();
        assertThat(CliRunner.getValidProbes(variant)).allSatisfy(probe -> {
            int depth = probe.testCase().depth();
            int checkpointGap = layout == Layout.DENSE ? 0 : 5;
            assertThat(probe.counts().prompt()).isEqualTo(depth + 512);
            assertThat(probe.counts().cached()).isBetween(depth - checkpointGap, Math.max(4, depth));
            assertThat(probe.counts().generated()).isEqualTo(32);
        });
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "--tg 1 --enable-prefix-caching",
                "--tg 1 --enable-prefix-caching --server openai",
                "--tg 1 --concurrency 2"
            })
    void keepsHybridServerAliveAfterOneTokenResponses(String flags) {
        cli.run("run --out out --depth 0-512+256 --pp 256 --runs 2 " + flags + " --", buildServerCommand(Layout.HYBRID))
                .assertExitStatus(0);

        assertThat(readOnlyVariant("out").getCells())
                .filteredOn(cell -> !cell.contextLoad())
                .hasSize(3)
                .allSatisfy(cell -> assertThat(cell.metrics()).containsKey(Metric.PP_PER_REQUEST));
    }

    /**
     * With its default flags, llama-server restores earlier prompts from host memory, including those of an earlier
     * sweep.
     */
    @Test
    void keepsHybridServerAliveOnChatEndpoint() throws IOException, InterruptedException {
        try (RunningServer server =
                RunningServer.startLlama(directory, RealPrograms.getModelFile(Layout.HYBRID), "-c 4096 -np 1")) {
            for (String outputDirectory : List.of("first", "second")) {
                cli.run(
                                "--server openai-chat --depth 0 512 --pp 256 --runs 1 --out",
                                outputDirectory,
                                "--base-url",
                                server.url())
                        .assertExitStatus(0);
                assertThat(readOnlyVariant(outputDirectory).getCells())
                        .hasSize(2)
                        .allMatch(ResultCell::hasSpeed);
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"openai", "openai-chat", "openai --no-cache"})
    void calibratesTextWithinOnePercentAtEndOfContext(String serverFlags) {
        cli.run(
                        "run --out out --depth 0 8K --pp 128 --runs 1 --server " + serverFlags + " --",
                        buildServerCommand(Layout.DENSE))
                .assertExitStatus(0);

        assertThat(CliRunner.getValidProbes(readOnlyVariant("out")).getLast().counts())
                .satisfies(counts -> {
                    assertThat(counts.prompt()).isCloseTo(8192 + 128, withinPercentage(1));
                    assertThat(counts.generated()).isEqualTo(32);
                });
    }

    @Test
    void measuresOtherKvTypesIfOneFailsToStart() {
        CliRunner.CliResult result = cli.run(
                        "run --name kv --kv f16 bogus q8_0/q4_0 --depth 0 1K --pp 256 --runs 1 --",
                        buildServerCommand(Layout.DENSE),
                        List.of("-ctk", "q5_1"))
                .assertExitStatus(1);

        assertThat(result.err()).contains("-ctk", "Unsupported cache type: bogus", "q8_0/q4_0 [2/2] depth 1K");
        assertThat(result.err()).doesNotContain("\r");
        assertThat(result.out()).contains("kv: f16", "kv: q8_0/q4_0", "tg32 @ d1024", "Unsupported cache type");
        assertThat(directory.resolve("sweeps/kv/report.md")).hasContent(result.out());
        assertThat(directory.resolve("charts/kv/sweep.png")).isNotEmptyFile();
        assertThat(cli.run("report sweeps/kv").assertExitStatus(1).out()).isEqualTo(result.out());

        String comparisonCsv =
                cli.run("compare sweeps/kv --format csv").assertExitStatus(0).out();
        assertThat(comparisonCsv).contains("f16,tg,1024,32,1,", "q8_0/q4_0,pp,1024,256,1,");
        List.of("md", "json", "requests", "localmaxxing", "csv").forEach(format -> {
            cli.run("report sweeps/kv --hf-id a/b --quantization F16 --save-result saved --format", format)
                    .assertExitStatus(1);
            CliRunner.CliResult compared =
                    cli.run("compare saved --out again --format csv").assertExitStatus(0);
            assertThat(compared.out()).as(format).contains("q8_0/q4_0,pp,1024,256,1,");
            assertThat(compared.err()).as(format).doesNotContain("differ in model");
        });
        assertThat(cli.run("report sweeps/kv --format summary").out())
                .contains("\"name\": \"bogus\"", "\"outcome\": \"failed\"", "\"props_n_ctx\": 1536");
    }

    @Test
    void ignoresCacheOfEarlierSweep() throws Exception {
        try (var server = RunningServer.startLlama(directory, RealPrograms.getModelFile(Layout.DENSE), "-c 4096")) {
            for (String outputDirectory : List.of("first", "second")) {
                cli.run(
                                "--depth 0 1K --pp 256 --runs 1 --concurrency 1 2 --base-url",
                                server.url(),
                                "--out",
                                outputDirectory)
                        .assertExitStatus(0);
            }
        }

        VariantResult second = readOnlyVariant("second");
        assertThat(listInvalidatingFaults(second)).isEmpty();
        assertThat(CliRunner.getValidProbes(second))
                .filteredOn(probe ->
                        probe.testCase().depth() == 1024 && probe.testCase().concurrency() == 2)
                .allSatisfy(probe -> assertThat(probe.counts().cached()).isEqualTo(1024))
                .extracting(each -> each.id().client())
                .contains(0, 1);
    }

    @Test
    void limitsDefaultDepthsToReportedContext() throws Exception {
        try (var server = RunningServer.startLlama(directory, RealPrograms.getModelFile(Layout.DENSE), "-c 8192")) {
            CliRunner.CliResult result =
                    cli.run("--runs 1 --no-warmup --base-url", server.url()).assertExitStatus(0);
            assertThat(result.out()).contains("pp2048 @ d4096", "context: 8192");
            assertThat(result.out()).doesNotContain("d8192");

            assertThat(cli.run("--depth 16K --out deep --base-url", server.url())
                            .assertExitStatus(2)
                            .err())
                    .contains("-c 18465");
            assertThat(directory.resolve("deep")).doesNotExist();
        }
    }

    @Test
    void measuresSelectedModelInRouterMode() throws Exception {
        Path models = Files.createDirectory(directory.resolve("models"));
        Files.copy(RealPrograms.getModelFile(Layout.DENSE), models.resolve("first.gguf"));
        Files.copy(RealPrograms.getModelFile(Layout.DENSE), models.resolve("second.gguf"));
        try (var server = RunningServer.startLlamaRouter(directory, models, "-c 2048 -np 1")) {
            String sweep = "--depth 0 512 --pp 128 --tg 8 --runs 1 --no-warmup --out out --base-url " + server.url();
            assertThat(cli.run(sweep).assertExitStatus(2).err()).contains("Choose one with --model: first, second");
            cli.run(sweep + " --model second").assertExitStatus(0);
        }

        VariantResult variant = readOnlyVariant("out");
        assertThat(requireNonNull(variant.getSession()).server())
                .extracting(ServerInfo::dialect, ServerInfo::model, ServerInfo::contextSize)
                .containsExactly(Dialect.LLAMA_SERVER, "second", 2048);
        assertThat(listInvalidatingFaults(variant)).isEmpty();
        assertThat(CliRunner.getValidProbes(variant))
                .anySatisfy(probe -> assertThat(probe.counts().cached()).isEqualTo(512));
    }

    @Test
    void countsDraftedTokens() {
        CliRunner.CliResult result = cli.run(
                        "run --out out --depth 1K --pp 256 --tg 128 --runs 1 --temperature 0 --",
                        buildServerCommand(Layout.DENSE),
                        List.of("--spec-type ngram-simple --spec-ngram-simple-size-n 1 --spec-ngram-simple-size-m 4"
                                .split(" ")))
                .assertExitStatus(0);

        Sample probe = CliRunner.getValidProbes(readOnlyVariant("out")).getLast();
        assertThat(probe.counts().drafted())
                .isPositive()
                .isGreaterThanOrEqualTo(requireNonNull(probe.counts().accepted()));
        assertThat(result.out()).contains("of drafted tokens accepted");
    }

    @Test
    void showsLogAndWritesNoSamplesIfServerExitsAtStartup() {
        // Argument errors are printed synchronously; llama-server can exit before it flushes other errors.
        CliRunner.CliResult result = cli.run("run --out out --", buildServerCommand(Layout.DENSE), "--no-such-flag")
                .assertExitStatus(2);

        assertThat(result.err()).contains("exited with status 1", "invalid argument: --no-such-flag");
        assertThat(result.out()).isEmpty();
        assertThat(directory.resolve("out/samples.jsonl")).doesNotExist();
    }
}
