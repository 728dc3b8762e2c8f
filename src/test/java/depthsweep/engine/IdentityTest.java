package depthsweep.engine;

import static org.assertj.core.api.Assertions.assertThat;

import depthsweep.metrics.VariantResult;
import depthsweep.plan.Dialect;
import depthsweep.samplelog.SampleLog;
import depthsweep.samplelog.entry.Sample;
import depthsweep.samplelog.entry.SessionInfo;
import depthsweep.testing.CliRunner;
import depthsweep.testing.MockServerConfig;
import depthsweep.testing.MockSweep;
import depthsweep.testing.SimulatedServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A remote server that changes during a sweep, and the request parameters that the report states. */
class IdentityTest {
    private static final String SWEEP =
            "--out out --depth 0 256 512 --pp 128 --tg 12 --runs 1 --no-warmup --base-url " + SimulatedServer.URL;
    private static final List<Double> PROBABILITIES = List.of(0.5, 0.3, 0.2);
    private static final List<Double> CHANGED_PROBABILITIES = List.of(0.1, 0.2, 0.7);

    private final MockServerConfig config = new MockServerConfig();

    @TempDir
    Path directory;

    private CliRunner cli;

    @BeforeEach
    void createCli() {
        cli = new CliRunner(directory);
    }

    private VariantResult readVariant() {
        return cli.readSweep("out").getVariants().getFirst();
    }

    private CliRunner.CliResult resumeAfterChange(Consumer<MockServerConfig> configurer) throws IOException {
        cli.simulateServer(config);
        cli.run(SWEEP).assertExitStatus(0);
        Path sampleLog = directory.resolve("out").resolve(SampleLog.FILE_NAME);
        Files.write(
                sampleLog,
                Files.readAllLines(sampleLog).stream()
                        .takeWhile(line -> !line.contains("\"depth\":512"))
                        .toList());
        configurer.accept(config);
        return cli.run("resume out");
    }

    /** Applies {@code change} halfway through the third cool-down, which precedes the last depth. */
    private CliRunner.CliResult runWithChange(Consumer<SimulatedServer> change) {
        SimulatedServer server = cli.simulateServer(config);
        server.schedule(Duration.ofSeconds(250), () -> change.accept(server));
        CliRunner.CliResult result = cli.run(SWEEP + " --cool-down 100");
        assertThat(CliRunner.getValidProbes(readVariant()))
                .map(sample -> sample.testCase().depth())
                .containsExactly(0, 256);
        return result;
    }

    @Test
    void rejectsResumeIfLogprobsChanged() throws IOException {
        config.tokenProbabilities = PROBABILITIES;
        CliRunner.CliResult result = resumeAfterChange(changed -> changed.tokenProbabilities = CHANGED_PROBABILITIES);

        assertThat(result.assertExitStatus(2).err()).contains("logprobs for fixed prompts differ");
        assertThat(readVariant().getSamples())
                .noneMatch(sample -> sample.testCase().depth() == 512);
    }

    @Test
    void resumesAtAnySpeedIfLogprobsMatch() throws IOException {
        config.tokenProbabilities = PROBABILITIES;

        assertThat(resumeAfterChange(changed -> changed.tg /= 3)
                        .assertExitStatus(0)
                        .out())
                .doesNotContain("not be verified");
    }

    @Test
    void warnsOnResumeWithoutLogprobs() throws IOException {
        assertThat(resumeAfterChange(_ -> {}).assertExitStatus(0).out()).contains("identity could not be verified");
    }

    @Test
    void rejectsResumeWithoutLogprobsAtDifferentSpeed() throws IOException {
        assertThat(resumeAfterChange(changed -> changed.tg /= 2)
                        .assertExitStatus(2)
                        .err())
                .contains("100.0 t/s", "200.0 t/s");
    }

    @Test
    void abortsAfterCacheLossIfLogprobsChanged() {
        config.tokenProbabilities = PROBABILITIES;
        CliRunner.CliResult result = runWithChange(_ -> {
            config.tokenProbabilities = CHANGED_PROBABILITIES;
            config.cache = MockServerConfig.CacheMode.NONE;
        });

        assertThat(result.assertExitStatus(1).out()).contains("The server changed during the sweep");
        assertThat(readVariant().getSamples()).map(Sample::testCase).noneMatch(testCase -> testCase.depth() == 512);
    }

    @Test
    void reportsServerThatStopped() {
        config.dialect = Dialect.LLAMA_SERVER;
        CliRunner.CliResult result = runWithChange(SimulatedServer::stop);

        assertThat(result.assertExitStatus(1).out() + result.err())
                .contains("died or stopped answering")
                .doesNotContain("connection was refused", "Start it");
    }

    @ParameterizedTest
    @CsvSource(delimiter = ';', textBlock = """
            OLLAMA; seed=7 --extra-body options={"temperature":0.2}; /options/seed; temperature 0.2, seed 7; 7
            LLAMA_SERVER; options={"temperature":0.2,"seed":7}; /seed; temperature 0.7, seed 42; 42
            SGLANG; seed=7; /sampling_params/sampling_seed; temperature 0.7; ''
            MLX; temperature=0.1; /seed; temperature 0.1; ''
            """)
    void reportsSamplingParametersAsSent(
            Dialect dialect, String extraBody, String seedPointer, String expectedSampling, String expectedSeed) {
        MockSweep sweep = MockSweep.of(
                directory,
                serverConfig -> serverConfig.dialect = dialect,
                "--depth 0 --pp 128 --tg 8 --no-warmup --extra-body " + extraBody);

        assertThat(sweep.requests().getLast().body().at(seedPointer).asString(""))
                .isEqualTo(expectedSeed);
        assertThat(sweep.result().out()).containsPattern("sampling: " + expectedSampling + "( \\||\n)");
        List<List<String>> rows = cli.run("report out --format requests")
                .out()
                .lines()
                .map(line -> List.of(line.split(",", -1)))
                .toList();
        assertThat(rows.get(1).get(rows.getFirst().indexOf("seed"))).isEqualTo(expectedSeed);
    }

    @Test
    void omitsUpdateHintIfServerReportsCachedCounts() {
        SessionInfo sessionInfo = MockSweep.of(
                        directory,
                        serverConfig -> serverConfig.dialect = Dialect.LLAMA_SERVER,
                        "--depth 0 --pp 128 --no-cache")
                .getSessionInfo();

        assertThat(sessionInfo.server().cachedCountFlag()).isNull();
    }
}
