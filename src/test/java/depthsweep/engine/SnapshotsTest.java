package depthsweep.engine;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import depthsweep.demo.TinyModel;
import depthsweep.launch.LaunchRequest;
import depthsweep.launch.Launcher;
import depthsweep.launch.ServerProcess;
import depthsweep.metrics.VariantResult;
import depthsweep.plan.Dialect;
import depthsweep.plan.KvTypes;
import depthsweep.plan.ServerTarget;
import depthsweep.samplelog.SampleLog;
import depthsweep.samplelog.entry.Sample;
import depthsweep.testing.CliRunner;
import depthsweep.testing.MockSweep;
import depthsweep.testing.RealPrograms;
import depthsweep.testing.RunningServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Isolated;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Saves and restores snapshots on a real llama-server. */
@Isolated
class SnapshotsTest {
    private static final String SWEEP = "run --pp 128 --tg 8 --runs 2 --no-warmup --snapshots slots --depth ";

    @TempDir
    Path directory;

    private int sweepCount;
    private String stdout = "";
    private String stderr = "";

    private VariantResult runSweep(Path model, String options) {
        return runSweep(options, "--", RealPrograms.locateLlamaServer(), "-m", model, "-t", 1);
    }

    private VariantResult runSweep(String options, Object... command) {
        var cli = new CliRunner(directory);
        String outputDirectory = "out" + sweepCount++;
        CliRunner.CliResult result =
                cli.run(SWEEP + options + " --out " + outputDirectory, command).assertExitStatus(0);
        stdout = result.out();
        stderr = result.err();
        return cli.readSweep(outputDirectory).getVariants().getFirst();
    }

    private VariantResult runSweepOnRunningServer(String kvType, @Nullable Path slotSavePath)
            throws InterruptedException {
        var target = new ServerTarget.Launched(
                List.of(
                        RealPrograms.locateLlamaServer().toString(),
                        "-m",
                        RealPrograms.getModelFile(TinyModel.Layout.DENSE).toString(),
                        "-t",
                        "1"),
                Map.of(),
                new KvTypes(kvType, kvType));
        var request = new LaunchRequest(
                target, 2048, 2048, 1, directory.resolve("server.log"), UnaryOperator.identity(), slotSavePath);
        try (ServerProcess server = Launcher.start(request, _ -> {}, _ -> {})) {
            return runSweep("1024 --base-url " + server.getBaseUrl());
        }
    }

    private List<Path> listSnapshotFiles() throws IOException {
        try (Stream<Path> files = Files.list(directory.resolve("slots"))) {
            return files.filter(file -> !file.toString().endsWith(".json")).toList();
        }
    }

    private static List<Integer> getRestoredDepths(VariantResult result) {
        return result.getSamples().stream()
                .filter(sample -> sample.role() == Sample.Role.RESTORE)
                .map(sample -> sample.testCase().depth())
                .toList();
    }

    private static int countFilledTokens(VariantResult result) {
        return result.getSamples().stream()
                .filter(sample -> sample.role() == Sample.Role.FILL || sample.role() == Sample.Role.RESTORE)
                .mapToInt(sample -> requireNonNull(sample.counts().processed()))
                .sum();
    }

    @ParameterizedTest
    @CsvSource({"DENSE, 1", "WINDOW, 2", "HYBRID, 2"})
    void restoresPrefixesFromEarlierSweep(TinyModel.Layout layout, int fileCount) throws IOException {
        VariantResult first = runSweep(RealPrograms.getModelFile(layout), "0 2048 4096");
        assertThat(stderr).contains("Snapshots need");
        assertThat(getRestoredDepths(first)).isEmpty();
        assertThat(first.getCells()).allMatch(cell -> !cell.derivedColdMetrics().isEmpty());
        assertThat(listSnapshotFiles()).hasSize(fileCount);

        VariantResult second = runSweep(RealPrograms.getModelFile(layout), "0 2048 4096");
        assertThat(getRestoredDepths(second)).containsExactly(2048, 4096);
        assertThat(countFilledTokens(second)).isBetween(2 * 600, 2 * 640);
        assertThat(second.getSamples())
                .filteredOn(sample -> sample.role() == Sample.Role.PROBE)
                .allMatch(sample -> requireNonNull(sample.counts().processed()) <= 128 + 5);
        assertThat(second.getCells().subList(1, 3))
                .allMatch(cell -> cell.derivedColdMetrics().isEmpty());
        assertThat(stdout).contains("restored from a snapshot");
        assertThat(listSnapshotFiles()).hasSize(fileCount);
    }

    @Test
    void extendsAndReplacesOnlyOwnSnapshot() throws IOException {
        Path model = RealPrograms.getModelFile(TinyModel.Layout.DENSE);
        runSweep(model, "1024");
        Path before = listSnapshotFiles().getFirst();
        Path unrelatedFile = Files.writeString(directory.resolve("slots/depthsweep-mine.slot"), "mine");

        assertThat(countFilledTokens(runSweep(model, "2048"))).isEqualTo(1024 + 640);
        assertThat(listSnapshotFiles()).hasSize(2).contains(unrelatedFile).doesNotContain(before);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void refillsAndReplacesCorruptSnapshot(boolean isTruncated) throws IOException {
        Path model = RealPrograms.getModelFile(TinyModel.Layout.DENSE);
        runSweep(model, "1024");
        byte[] original = Files.readAllBytes(listSnapshotFiles().getFirst());
        byte[] damaged = Arrays.copyOf(original, isTruncated ? original.length / 2 : original.length);
        damaged[damaged.length - 1] ^= 1;
        Files.write(listSnapshotFiles().getFirst(), damaged);

        assertThat(getRestoredDepths(runSweep(model, "1024"))).isEmpty();
        assertThat(stderr).contains("is corrupted");
        assertThat(listSnapshotFiles()).hasSize(1);
        assertThat(getRestoredDepths(runSweep(model, "1024"))).containsExactly(1024);
    }

    @Test
    void restoresOnResumeAndKeepsColdMetrics() throws IOException {
        runSweep(RealPrograms.getModelFile(TinyModel.Layout.HYBRID), "0 2048 4096");
        Path sampleLog = directory.resolve("out0").resolve(SampleLog.FILE_NAME);
        Files.write(
                sampleLog,
                Files.readAllLines(sampleLog).stream()
                        .takeWhile(line -> !line.contains("\"spot\":{\"depth\":4096"))
                        .toList());

        var cli = new CliRunner(directory);
        assertThat(cli.run("resume out0").assertExitStatus(0).out()).contains("restored from a snapshot at depth 4K");
        assertThat(cli.readSweep("out0").getVariants().getFirst().getCells())
                .map(cell -> cell.derivedColdMetrics().isEmpty())
                .containsExactly(false, false, true);
    }

    /** f16 and bf16 have the same size, and a running server does not report its KV type. */
    @Test
    void restoresOnlyMatchingKvTypeOnRunningServer() throws IOException, InterruptedException {
        Path slots = directory.resolve("slots");
        runSweepOnRunningServer("f16", slots);
        assertThat(getRestoredDepths(runSweepOnRunningServer("bf16", slots))).isEmpty();
        assertThat(stderr).contains("refused by the server");
        assertThat(listSnapshotFiles()).hasSize(2);
        assertThat(getRestoredDepths(runSweepOnRunningServer("f16", slots))).containsExactly(1024);
        assertThat(getRestoredDepths(runSweepOnRunningServer("bf16", slots))).containsExactly(1024);
    }

    @Test
    void fillsIfServerSavePathIsWrong() throws InterruptedException {
        runSweepOnRunningServer("f16", null);
        assertThat(stderr).contains("refused to save its slot", "Start llama-server with --slot-save-path");
        runSweepOnRunningServer("f16", directory.resolve("other"));
        assertThat(stderr).contains("to another directory", "Start llama-server with --slot-save-path");
    }

    /** The metadata override changes RoPE without changing the snapshot's file name. */
    @Test
    void restoresOnlyIfLogprobsMatch() throws IOException {
        List<String> server = RunningServer.buildLlamaCommand(RealPrograms.getModelFile(TinyModel.Layout.DENSE));
        runSweep("1024 --format csv", "--", server);
        Path original = listSnapshotFiles().getFirst();

        assertThat(getRestoredDepths(
                        runSweep("1024", "--", server, "--override-kv", "llama.rope.freq_base=float:5000")))
                .isEmpty();
        assertThat(stderr).contains("is not reused: its logprobs differ");
        assertThat(getRestoredDepths(runSweep("1024", "--", server, "--rope-scaling", "yarn", "--rope-scale", 2)))
                .isEmpty();
        assertThat(getRestoredDepths(runSweep("1024", "--", server, "-ub", 64))).containsExactly(1024);
        assertThat(listSnapshotFiles()).hasSize(3).contains(original);
    }

    @Test
    void replacesSnapshotWithoutLogprobs() throws IOException {
        Path model = RealPrograms.getModelFile(TinyModel.Layout.DENSE);
        runSweep(model, "1024");
        Path fingerprintFile = Path.of(listSnapshotFiles().getFirst() + ".json");
        Files.delete(fingerprintFile);

        assertThat(getRestoredDepths(runSweep(model, "1024"))).isEmpty();
        assertThat(stderr).contains("has no recorded logprobs");
        assertThat(fingerprintFile).exists();
    }

    @Test
    void fillsIfServerHasNoSlotApi() throws IOException {
        MockSweep sweep = MockSweep.of(
                directory, config -> config.dialect = Dialect.VLLM, "--depth 1024 --pp 128 --snapshots slots");
        assertThat(sweep.result().assertExitStatus(0).err()).contains("only llama-server");
        assertThat(directory.resolve("slots")).doesNotExist();
    }

    @Test
    void doesNotRestoreWithFidelity() {
        Path model = RealPrograms.getModelFile(TinyModel.Layout.DENSE);
        runSweep(model, "1024");
        VariantResult result = runSweep(model, "1024 --fidelity");
        assertThat(getRestoredDepths(result)).isEmpty();
        assertThat(stdout).contains("No snapshot was restored");
    }

    @Test
    void savesSeparateSnapshotsPerWeightsKvTypeAndCorpus() throws IOException {
        Path model = Files.copy(RealPrograms.getModelFile(TinyModel.Layout.DENSE), directory.resolve("model.gguf"));
        runSweep(model, "1024");
        assertThat(getRestoredDepths(runSweep(model, "1024 --kv q8_0"))).isEmpty();
        Files.writeString(directory.resolve("text.txt"), "Some other words than the usual ones. ".repeat(2000));
        assertThat(getRestoredDepths(runSweep(model, "1024 --corpus text.txt"))).isEmpty();

        byte[] weights = Files.readAllBytes(model);
        weights[weights.length - 1024] ^= 1;
        Files.write(model, weights);
        assertThat(getRestoredDepths(runSweep(model, "1024"))).isEmpty();
        assertThat(listSnapshotFiles()).hasSize(4);
    }
}
