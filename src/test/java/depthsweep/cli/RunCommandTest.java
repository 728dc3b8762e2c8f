package depthsweep.cli;

import static org.assertj.core.api.Assertions.assertThat;

import depthsweep.plan.Dialect;
import depthsweep.testing.CliRunner;
import depthsweep.testing.MockServerConfig;
import depthsweep.testing.SimulatedServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Tests {@code run} end to end with invalid input, API keys and llama-benchy's options. */
class RunCommandTest {
    private static final String API_KEY = "the-servers-own-key";

    private final MockServerConfig config = new MockServerConfig();

    @TempDir
    Path directory;

    private CliRunner cli;
    private SimulatedServer server;

    @BeforeEach
    void startServer() {
        cli = new CliRunner(directory);
        config.dialect = Dialect.LLAMA_SERVER;
        config.context = 4096;
        server = cli.simulateServer(config);
    }

    private CliRunner.CliResult runSweep(String options, Object... extraArguments) {
        return cli.run("--pp 128 --tg 8 --runs 1 --base-url " + SimulatedServer.URL + " " + options, extraArguments);
    }

    private void assertRejected(CliRunner.CliResult result, String... expectedMessage) {
        assertThat(result.assertExitStatus(2).err()).contains(expectedMessage);
        assertThat(result.out()).isEmpty();
        assertThat(directory).isDirectoryNotContaining(path -> path.endsWith("out"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            --dept 0                      | Did you mean --depth?
            --depth 2K-1K+1K              | is descending
            --depth 0-2K+0                | a step above 0
            --depth 0 8K                  | -c 8329
            --depth 0 --out file/out      | Cannot write
            --depth 0 --save-result file/x | Cannot write
            --depth 0 --corpus missing    | --corpus to a plain text file
            """)
    void rejectsInvalidOptionWithHint(String options, String expectedMessage) throws IOException {
        Files.createFile(directory.resolve("file"));

        assertRejected(runSweep("--out out " + options), expectedMessage);
    }

    @Test
    void reportsMissingExecutable() {
        CliRunner.CliResult result = cli.run("run --out out --", directory.resolve("llama-server"));

        assertRejected(result, "Cannot run", "add it to PATH");
        assertThat(result.err()).doesNotContain("Exec failed");
    }

    @Test
    void rejectsLoadingOrUnreachableServer() {
        config.loading = true;
        assertRejected(runSweep("--out out"), "loading");

        server.stop();
        assertRejected(runSweep("--out out"), "Cannot reach the server", "--base-url");
    }

    @Test
    void reportsSourceOfMissingOrRejectedApiKey() {
        config.apiKey = API_KEY;
        assertRejected(runSweep("--out out"), "requires an API key");
        assertRejected(runSweep("--out out --api-key some-other-key"), "Check that --api-key");

        cli.environment.put("OPENAI_API_KEY", "some-other-key");
        assertRejected(runSweep("--out out"), "rejected the key in OPENAI_API_KEY");
    }

    @Test
    void sendsEnvironmentApiKeyOnlyToCommandLineUrl() throws IOException {
        config.apiKey = API_KEY;
        cli.environment.put("OPENAI_API_KEY", API_KEY);
        Files.writeString(directory.resolve("plan.yaml"), "base-url: " + SimulatedServer.URL);
        assertRejected(cli.run("run plan.yaml --out out"), "requires an API key");

        runSweep("--out out --depth 0").assertExitStatus(0);
        assertThat(directory.resolve("out/samples.jsonl")).content().doesNotContain(API_KEY);
    }

    @Test
    void writesJsonAndEventsForLlamaBenchyCommandLine() throws IOException {
        CliRunner.CliResult result = runSweep(
                        "--model org/name --depth 0 512 --latency-mode generation --enable-prefix-caching"
                                + " --tokenizer org/name --format json --save-result result.json --emit-progress -")
                .assertExitStatus(0);

        assertThat(result.err()).contains("--tokenizer", "Unlike llama-benchy's defaults");
        JsonNode saved = JsonMapper.shared().readTree(directory.resolve("result.json"));
        assertThat(saved.path("model").asString()).isEqualTo("org/name");
        assertThat(saved.path("benchmarks"))
                .extracting(row -> row.path("context_size") + " " + row.path("is_context_prefill_phase"))
                .containsExactly("0 false", "512 true", "512 false");
        List<String> events = result.out()
                .lines()
                .map(line -> JsonMapper.shared().readTree(line).path("type").asString())
                .toList();
        assertThat(events)
                .startsWith("header", "latency_measured", "request_start", "request_first_response")
                .endsWith("request_end", "bench_complete");
    }

    @Test
    void runsPostRunCommandAfterEachColdRun() throws IOException {
        Path counterFile = directory.resolve("tally");

        CliRunner.CliResult result = runSweep(
                        "--out out --depth 512 --runs 2 --post-run-cmd", "echo ran>> \"" + counterFile + "\"")
                .assertExitStatus(0);

        assertThat(Files.readAllLines(counterFile))
                .hasSameSizeAs(cli.readSweep("out").getVariants().getFirst().getSamples());
        assertThat(result.out()).contains("pp: cold");
    }

    @Test
    void redactsErrorsOfPostRunCommand() throws IOException {
        CliRunner.CliResult result = runSweep(
                        "--out out --depth 0 --runs 1 --post-run-cmd", "echo denied X_PASS=q7Hk2LmZp94w 1>&2")
                .assertExitStatus(0);

        assertThat(result.err()).contains("denied").doesNotContain("q7Hk2LmZp94w");
    }
}
