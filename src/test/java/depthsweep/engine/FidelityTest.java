package depthsweep.engine;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import depthsweep.analysis.Comparison;
import depthsweep.common.NumberFormats;
import depthsweep.metrics.ResultCell;
import depthsweep.plan.Dialect;
import depthsweep.samplelog.SampleLog;
import depthsweep.samplelog.entry.Fault;
import depthsweep.samplelog.entry.Sample;
import depthsweep.series.Metric;
import depthsweep.series.Series;
import depthsweep.testing.CliRunner;
import depthsweep.testing.MockServerConfig;
import depthsweep.testing.MockSweep;
import depthsweep.testing.SimulatedServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code --fidelity} on mock servers with known distributions and recall windows. */
class FidelityTest {
    private static final List<Double> BASELINE_PROBABILITIES = List.of(0.5, 0.3, 0.2);
    private static final List<Double> CHANGED_PROBABILITIES = List.of(0.2, 0.7, 0.1);
    private static final double EXPECTED_KL =
            0.5 * Math.log(0.5 / 0.2) + 0.3 * Math.log(0.3 / 0.7) + 0.2 * Math.log(0.2 / 0.1);

    @TempDir
    Path directory;

    private MockSweep runSweep(String name, Dialect dialect, Consumer<MockServerConfig> configurer, String flags)
            throws IOException {
        MockSweep sweep = MockSweep.of(
                Files.createDirectories(directory.resolve(name)),
                config -> {
                    config.dialect = dialect;
                    config.pp = 100_000;
                    config.stableIds = true;
                    config.tokenProbabilities = BASELINE_PROBABILITIES;
                    config.recallWindowTokens = Integer.MAX_VALUE;
                    configurer.accept(config);
                },
                ("--fidelity --tg 8 --format summary --label " + name + " " + flags).strip());
        sweep.result().assertExitStatus(0);
        return sweep;
    }

    private MockSweep runSweep(String name, Consumer<MockServerConfig> configurer, String flags) throws IOException {
        return runSweep(name, Dialect.LLAMA_SERVER, configurer, flags);
    }

    private static List<Double> getMeans(Series series, Metric metric) {
        return series.getPoints(metric).stream().map(point -> point.getMean()).toList();
    }

    private static List<Double> getRecall(MockSweep sweep) {
        return getMeans(sweep.variant().toSeries(), Metric.RECALL);
    }

    private static long countQuestions(MockSweep sweep) {
        return sweep.requests().stream()
                .filter(request -> request.body().findValue("temperature").asDouble() == 0)
                .count();
    }

    private static Comparison compare(MockSweep... sweeps) {
        return Comparison.of(
                Stream.of(sweeps).map(sweep -> sweep.variant().toSeries()).toList(), null);
    }

    @ParameterizedTest
    @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "LM_STUDIO")
    void measuresRecallAndDistributionsWithoutLosingCache(Dialect dialect) throws IOException {
        MockSweep sweep = runSweep(
                "a",
                dialect,
                config -> config.recallWindowTokens = 4300,
                "--depth 0 4K 6K 14K --extra-body temperature=0.3");

        assertThat(sweep.variant().listFidelityResults())
                .map(fidelity -> requireNonNull(fidelity.recall()).listOutcomes())
                .containsExactly(
                        List.of(true, true, true, true, true, true), List.of(true, true, true, true, true, true),
                        List.of(false, false, true, true, true, true), List.of(false, false, false, false, true, true));
        assertThat(sweep.getFaults()).noneMatch(fault -> fault == Fault.CACHE_LOST || fault == Fault.UNEXPECTED_HIT);
        assertThat(sweep.requests())
                .filteredOn(request -> request.prompt().length > 14_000)
                .map(request -> request.prompt().length - request.cachedTokens())
                .filteredOn(processedTokens -> processedTokens > 1200)
                .hasSize(1);
        boolean lacksTemplate = List.of(Dialect.OPENAI, Dialect.MLX).contains(dialect);
        assertThat(sweep.result().err().contains("does not expose its chat template"))
                .isEqualTo(lacksTemplate);
        if (!lacksTemplate && dialect != Dialect.OPENAI_CHAT) {
            assertThat(sweep.variant().listFidelityResults())
                    .flatMap(
                            fidelity -> requireNonNull(fidelity.distributions()).positions())
                    .hasSize(4 * 32)
                    .allSatisfy(top -> assertThat(top.logprobs())
                            .containsExactly(new float[] {-0.69315f, -1.20397f, -1.60944f}, within(1e-4f)));
        }
    }

    @Test
    void comparesFidelityAndRejectsMismatchedSweeps() throws IOException {
        runSweep("a", _ -> {}, "");
        runSweep(
                "b",
                config -> {
                    config.tokenProbabilities = CHANGED_PROBABILITIES;
                    config.recallWindowTokens = 1500;
                },
                "");
        runSweep("model", config -> config.model = "another", "--depth 0");
        runSweep("text", _ -> {}, "--depth 0 --seed 99");
        runSweep("tokens", config -> config.charsPerToken = 4, "--depth 0");
        runSweep("depths", _ -> {}, "--depth 1K");
        var cli = new CliRunner(directory);

        assertThat(cli.run("compare a/out b/out --out both")
                        .assertExitStatus(0)
                        .out()
                        .replaceAll(" +", " "))
                .contains(
                        "b vs a: ",
                        "values of b are unverified",
                        "KL " + NumberFormats.formatFixed(EXPECTED_KL, 3),
                        "top-1 agreement 0% (0–6%) over 64 positions",
                        "recall 83% (55–95%) vs 100% (76–100%)",
                        "| a (noise floor) | 0 | 0 |",
                        "depth 2K: 4 of 6; missed early");
        assertThat(Files.readString(directory.resolve("both/recall.svg"))).contains("Recall of b by position", "early");
        assertThat(Files.readString(directory.resolve("both/trade-off.svg")))
                .contains("KL divergence from the baseline");

        CliRunner.CliResult mismatched = cli.run(
                        "compare a/out model/out text/out tokens/out depths/out --format csv --out all")
                .assertExitStatus(0);
        assertThat(mismatched.out().lines().filter(line -> line.contains(",kl,")))
                .hasSize(2)
                .allMatch(line -> line.startsWith("a,"));
        assertThat(mismatched.err())
                .contains(
                        "model has no KL or top-1 value against a: the models differ",
                        "text has no KL or top-1 value against a: the texts differ",
                        "tokens has no KL or top-1 value against a at depth 0: the tokens or positions differ",
                        "depths has no KL or top-1 value against a: the positions differ");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void measuresOnlyRecallWithoutLogprobs(boolean rejectsLogprobs) throws IOException {
        MockSweep sweep = runSweep(
                "a",
                config -> {
                    config.tokenProbabilities = List.of();
                    config.rejectsLogprobs = rejectsLogprobs;
                },
                "");

        assertThat(sweep.result().err()).containsOnlyOnce("the server returns no logprobs");
        assertThat(sweep.requests())
                .filteredOn(request -> request.body().has("n_probs") && request.maxTokens() == 1)
                .hasSize(rejectsLogprobs ? 0 : 5);
        assertThat(getRecall(sweep)).containsExactly(1.0, 1.0);
        assertThat(compare(sweep).getCurves(Metric.KL)).isEmpty();
    }

    @Test
    void measuresOnlyRecallWithNonceOrWithoutCache() throws IOException {
        MockSweep nonce = runSweep("a", Dialect.OPENAI, _ -> {}, "");
        MockSweep cold = runSweep("b", _ -> {}, "--no-cache");

        assertThat(nonce.result().out()).contains("nonce", "after --");
        assertThat(cold.result().out()).contains("a whole prefill");
        assertThat(compare(nonce, cold).getCurves(Metric.KL)).isEmpty();
        assertThat(List.of(getRecall(nonce), getRecall(cold))).containsOnly(List.of(1.0, 1.0));
    }

    @Test
    void stopsRecallIfModelFailsAtMinDepth() throws IOException {
        MockSweep sweep = runSweep("a", config -> config.recallWindowTokens = 0, "");

        assertThat(sweep.result().out()).contains("unable to do the recall task");
        assertThat(getRecall(sweep)).isEmpty();
        assertThat(countQuestions(sweep)).isEqualTo(7);
    }

    @Test
    void allowsReasoningBeforeAnswer() throws IOException {
        MockSweep sweep = runSweep(
                "a",
                config -> {
                    config.reasoningTokens = 300;
                    config.recallWindowTokens = 1500;
                },
                "");

        assertThat(getRecall(sweep)).containsExactly(1.0, 2 / 3.0);
    }

    @Test
    void keepsSpeedsAndStopsFidelityAfterFailures() throws IOException {
        MockSweep sweep = runSweep("a", config -> config.truncatesFidelityStreams = true, "--depth 0-6K+2K");

        assertThat(sweep.variant().getCells()).hasSize(4).allMatch(ResultCell::hasSpeed);
        assertThat(sweep.result().out()).contains("At depth 0, 2K: No recall value");
        assertThat(countQuestions(sweep)).isEqualTo(2);
    }

    @Test
    void reducesPositionCountForLargeCacheBlocks() throws IOException {
        MockSweep sweep = runSweep("a", Dialect.VLLM, config -> config.blockSize = 2000, "--depth 0 7000");

        assertThat(requireNonNull(
                                sweep.variant().listFidelityResults().getLast().distributions())
                        .positions())
                .hasSize(7);
    }

    @Test
    void resumesMissingDepthsWithSameTokens() throws IOException {
        var config = new MockServerConfig();
        config.dialect = Dialect.LLAMA_SERVER;
        config.pp = 100_000;
        config.tokenProbabilities = BASELINE_PROBABILITIES;
        config.recallWindowTokens = 1500;
        var cli = new CliRunner(directory);
        cli.simulateServer(config);
        cli.run("--out out --fidelity --depth 0 2K 4K --pp 512 --tg 8 --runs 1 --base-url " + SimulatedServer.URL)
                .assertExitStatus(0);
        Path sampleLog = directory.resolve("out").resolve(SampleLog.FILE_NAME);
        List<String> lines = Files.readAllLines(sampleLog);
        List<String> fidelity = lines.stream()
                .filter(line -> line.contains("\"type\":\"quality\""))
                .toList();
        Files.write(sampleLog, lines.subList(0, lines.indexOf(fidelity.get(1))));

        cli.run("resume out").assertExitStatus(0);

        assertThat(Files.readAllLines(sampleLog))
                .filteredOn(line -> line.contains("\"type\":\"quality\""))
                .isEqualTo(fidelity);
        assertThat(cli.readSweep("out").getVariants().getFirst().getSamples())
                .filteredOn(sample ->
                        sample.role() == Sample.Role.PROBE && sample.testCase().depth() == 2048)
                .hasSize(1);
    }
}
