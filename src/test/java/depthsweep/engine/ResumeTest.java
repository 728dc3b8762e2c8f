package depthsweep.engine;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import depthsweep.common.HomeDirectory;
import depthsweep.demo.TinyModel.Layout;
import depthsweep.metrics.VariantResult;
import depthsweep.plan.Dialect;
import depthsweep.samplelog.SampleLog;
import depthsweep.samplelog.entry.ProcessStart;
import depthsweep.samplelog.entry.Sample;
import depthsweep.testing.CliRunner;
import depthsweep.testing.MockServer;
import depthsweep.testing.MockServerConfig;
import depthsweep.testing.MockSweep;
import depthsweep.testing.RealPrograms;
import depthsweep.testing.RunningServer;
import depthsweep.testing.SimulatedServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** Interrupts sweeps, by signals or by truncating the sample log, and resumes them. */
class ResumeTest {
    /**
     * Blocks a child process's sweep after its first probe at depth 256, until the test closes its stdin. A resume in
     * this process lacks {@code PAUSE_SWEEP}, so it does not block.
     */
    private static final String PAUSE_SCRIPT = """
            if [ -n "$PAUSE_SWEEP" ] && grep -q '"PROBE",.*"spot":{"depth":256,' out/samples.jsonl; then
              touch paused
              cat
            fi
            """;

    private final List<Process> processes = new ArrayList<>();

    @TempDir
    Path directory;

    private CliRunner cli;
    private Path sampleLog;

    @BeforeEach
    void setUp() {
        cli = new CliRunner(directory);
        sampleLog = directory.resolve("out").resolve(SampleLog.FILE_NAME);
    }

    @AfterEach
    void killProcesses() {
        for (Process process : processes) {
            process.descendants().forEach(ProcessHandle::destroyForcibly);
            process.destroyForcibly();
        }
    }

    private static List<String> getServerCommand() {
        return RunningServer.buildLlamaCommand(RealPrograms.getModelFile(Layout.DENSE));
    }

    private Process startAndPauseSweep(String flags) throws IOException, InterruptedException {
        Path script = Files.writeString(directory.resolve("pause.sh"), PAUSE_SCRIPT);
        cli.environment.put("PAUSE_SWEEP", "1");
        Process process = cli.start(
                "run --out out --depth 0-512+128 --pp 128 --runs 1" + flags + " --post-run-cmd",
                "sh " + script,
                "--",
                getServerCommand());
        processes.add(process);
        while (!Files.exists(directory.resolve("paused"))) {
            assertThat(process.isAlive()).as("running").isTrue();
            Thread.sleep(10);
        }
        return process;
    }

    private VariantResult readFirstVariant() {
        return cli.readSweep("out").getVariants().getFirst();
    }

    private ProcessHandle findFirstServer() {
        return ProcessHandle.of(readFirstVariant()
                        .getEntries(ProcessStart.class)
                        .getFirst()
                        .pid())
                .orElseThrow();
    }

    /** A zombie process counts as alive, but has no command. */
    private static boolean isRunning(ProcessHandle process) {
        return process.isAlive() && process.info().command().isPresent();
    }

    private CliRunner.CliResult assertResumesWithoutRepeating() throws IOException {
        String storedText = Files.readString(sampleLog);
        List<Sample> before = CliRunner.getValidProbes(readFirstVariant());
        assertThat(before).isNotEmpty();
        assertThat(readFirstVariant().isFullyMeasured()).isFalse();

        CliRunner.CliResult result = cli.run("resume out").assertExitStatus(0);

        assertThat(sampleLog).content().startsWith(storedText.substring(0, storedText.lastIndexOf('\n')));
        List<Sample> after = CliRunner.getValidProbes(readFirstVariant());
        assertThat(after.subList(before.size(), after.size()))
                .isNotEmpty()
                .extracting(Sample::testCase)
                .doesNotContainAnyElementsOf(
                        before.stream().map(Sample::testCase).toList());
        return result;
    }

    @Test
    @DisabledOnOs(OS.WINDOWS)
    void printsPartialTableAndStopsServerOnSigint() throws Exception {
        // A background job inherits SIGINT as ignored, and the JVM does not reset it.
        cli.commandPrefix = List.of("perl", "-e", "$SIG{INT} = 'DEFAULT'; exec @ARGV");
        Process process = startAndPauseSweep("");
        ProcessHandle server = findFirstServer();

        new ProcessBuilder("sh", "-c", "kill -INT " + process.pid()).start().waitFor();

        CliRunner.CliResult result = cli.await(process).assertExitStatus(130);
        assertThat(result.out()).contains("pp128 @ d128", "Interrupted");
        assertThat(result.err()).contains("depthsweep resume out");
        assertThat(isRunning(server)).isFalse();
        assertResumesWithoutRepeating();
    }

    @Test
    @DisabledOnOs(OS.WINDOWS)
    void locksLogAndResumesAfterKillInMidLine() throws Exception {
        Process process = startAndPauseSweep("");
        ProcessHandle orphan = findFirstServer();
        try {
            assertThat(cli.run("resume out").assertExitStatus(2).err()).contains("Another depthsweep is writing");
            process.destroyForcibly().waitFor();
            Files.writeString(sampleLog, "{\"type\":\"sample\",\"vari", StandardOpenOption.APPEND);
            assertThat(isRunning(orphan)).isTrue();

            assertThat(assertResumesWithoutRepeating().err())
                    .contains("truncated or damaged", "Stopped the orphaned server");
            assertThat(isRunning(orphan)).isFalse();
        } finally {
            orphan.destroyForcibly();
        }
    }

    @Test
    @DisabledOnOs(OS.WINDOWS)
    void runsNextVariantAfterServerCrash() throws Exception {
        Process process = startAndPauseSweep(" --kv f16 q8_0");

        ProcessHandle server = findFirstServer();
        server.destroyForcibly();
        while (isRunning(server)) {
            Thread.sleep(10);
        }
        process.getOutputStream().close();

        assertThat(cli.await(process).assertExitStatus(1).out()).contains("f16: Failed at depth", "pp128 @ d128");
        assertThat(cli.readSweep("out").getVariants().getLast().isFullyMeasured())
                .isTrue();
        assertThat(assertResumesWithoutRepeating().err()).doesNotContain("server for q8_0");
    }

    @Test
    @DisabledOnOs(OS.WINDOWS)
    void keepsSamplesIfDiskIsFull() throws Exception {
        try (var server = new MockServer(new MockServerConfig())) {
            cli.commandPrefix = List.of("sh", "-c", "ulimit -f 12; exec \"$@\"", "sh");

            CliRunner.CliResult result = cli.await(
                    cli.start("--out out --depth 0-2K+128 --pp 128 --tg 8 --runs 1 --base-url", server.getUrl()));

            assertThat(result.assertExitStatus(1).err()).contains("Free disk space, then run depthsweep resume");
            assertResumesWithoutRepeating();
        }
    }

    /** Truncates the sample log as a kill during the last depth would. */
    private void removeLastDepth() throws IOException {
        Files.write(
                sampleLog,
                Files.readAllLines(sampleLog).stream()
                        .takeWhile(line -> !line.contains("\"FILL\""))
                        .toList());
    }

    @Test
    void rejectsDifferentModel() throws IOException {
        var config = new MockServerConfig();
        cli.simulateServer(config);
        cli.run("--out out --depth 0 256 --pp 128 --tg 8 --runs 1 --base-url", SimulatedServer.URL)
                .assertExitStatus(0);
        removeLastDepth();
        config.model = "another";

        assertThat(cli.run("resume out").assertExitStatus(2).err())
                .contains("The model was scripted", "is now another");
    }

    @Test
    void measuresEachRunOnceAfterTruncationAtAnyLine() throws IOException {
        var config = new MockServerConfig();
        config.dialect = Dialect.LLAMA_SERVER;
        config.halvingDepth = 4096;
        config.tokenProbabilities = List.of(0.5, 0.3, 0.2);
        SimulatedServer server = cli.simulateServer(config);
        cli.run("--out out --depth 0 1024 --pp 256 --runs 2 --base-url", SimulatedServer.URL)
                .assertExitStatus(0);
        List<String> lines = Files.readAllLines(sampleLog);

        for (int lineCount = 1; lineCount < lines.size(); lineCount++) {
            Files.write(sampleLog, lines.subList(0, lineCount));
            server.clearCache();

            MockSweep sweep = MockSweep.of(cli, server, "resume out").assertRatesMatchConfig();

            assertThat(sweep.variant().getSamples())
                    .as("samples after resuming from %d lines", lineCount)
                    .filteredOn(sample -> sample.role() != Sample.Role.FILL)
                    .map(sample -> sample.role() + " " + sample.testCase().depth() + " "
                            + sample.id().run())
                    .containsExactly(
                            "PROBE 0 0", "PROBE 0 1", "PROBE 1024 0", "PROBE 1024 1", "DRIFT 0 0", "DRIFT 0 1");
            sweep.assertColdPrefillRate(1024);
        }
    }

    @Test
    @DisabledOnOs(OS.WINDOWS)
    void rejectsDifferentKvType() throws IOException {
        Path wrapper = Files.writeString(directory.resolve("llama-server.sh"), "exec \"$@\"");
        cli.run("run --out out --depth 0 256 --pp 128 --runs 1 -- sh", wrapper, getServerCommand())
                .assertExitStatus(0);
        removeLastDepth();
        Files.writeString(wrapper, "exec \"$@\" -ctk q8_0 -ctv q8_0");

        assertThat(cli.run("resume out").assertExitStatus(2).err()).contains("The KV type was f16", "is now q8_0");
    }

    @Test
    void storesNoKeyAndConfirmsUntrustedCommand() throws IOException {
        String key = "key-in-the-command";
        CliRunner.CliResult run = cli.run(
                        "run --out out --depth 0 256 --pp 128 --runs 1 --emit-progress out/events --",
                        getServerCommand(),
                        List.of("--api-key", key, "-v"))
                .assertExitStatus(0);
        removeLastDepth();
        assertThat(cli.run("resume out").assertExitStatus(2).err()).contains("Resuming needs the server's --api-key");

        cli.environment.put("XDG_CACHE_HOME", directory.resolve("another-user").toString());
        assertThat(cli.run("resume out").assertExitStatus(2).err())
                .contains("You did not start this sweep", "llama-server", "Nothing was run")
                .doesNotContain("{home}");
        assertThat(readFirstVariant().getEntries(ProcessStart.class)).hasSize(1);
        cli.input = "y\n" + key + "\n";
        CliRunner.CliResult resumed = assertResumesWithoutRepeating();

        List<String> texts = new ArrayList<>(List.of(run.out(), run.err(), resumed.out(), resumed.err()));
        try (Stream<Path> files = Files.list(directory.resolve("out"))) {
            for (Path file : files.toList()) {
                texts.add(Files.readString(file, ISO_8859_1));
            }
        }
        assertThat(texts).noneMatch(text -> text.contains(key) || text.contains(HomeDirectory.PATH + "/"));
    }
}
