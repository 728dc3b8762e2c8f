package depthsweep.launch;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import depthsweep.common.UserException;
import depthsweep.demo.TinyModel;
import depthsweep.plan.KvTypes;
import depthsweep.plan.ServerTarget;
import depthsweep.samplelog.entry.ProcessStart;
import depthsweep.samplelog.entry.StartupInfo;
import depthsweep.testing.JavaCommand;
import depthsweep.testing.RealPrograms;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class LauncherTest {
    private static final KvTypes F16 = new KvTypes("f16", "f16");

    @TempDir
    Path directory;

    private final List<String> notices = new ArrayList<>();
    private final List<ProcessHandle> spawned = new CopyOnWriteArrayList<>();

    @AfterEach
    void assertNoProcessIsRunning() {
        assertThat(spawned).noneMatch(ProcessHandle::isAlive);
    }

    private LaunchRequest createRequest(List<String> command, @Nullable KvTypes kv, int context) {
        return new LaunchRequest(
                new ServerTarget.Launched(command, Map.of(), kv),
                context,
                2048,
                1,
                directory.resolve("logs/server.log"),
                line -> line.replace("hunter2", "***"),
                null);
    }

    private ServerProcess start(List<String> command, @Nullable KvTypes kv, int context) throws InterruptedException {
        return Launcher.start(createRequest(command, kv, context), notices::add, spawned::add);
    }

    private static List<String> buildFakeCommand(String... arguments) {
        return JavaCommand.of(FakeServer.class, arguments);
    }

    private static List<String> buildLlamaCommand(TinyModel.Layout layout, String... arguments) {
        return Stream.concat(
                        Stream.of(
                                RealPrograms.locateLlamaServer().toString(),
                                "-m",
                                RealPrograms.getModelFile(layout).toString()),
                        Stream.of(arguments))
                .toList();
    }

    private static HttpResponse<String> sendPost(String url, String json) throws IOException, InterruptedException {
        try (HttpClient client = HttpClient.newHttpClient()) {
            return client.send(
                    HttpRequest.newBuilder(URI.create(url))
                            .POST(HttpRequest.BodyPublishers.ofString(json))
                            .build(),
                    HttpResponse.BodyHandlers.ofString());
        }
    }

    @ParameterizedTest
    @EnumSource
    void runsEachLayoutWithRequestedKvTypes(TinyModel.Layout layout) throws Exception {
        try (ServerProcess server =
                start(buildLlamaCommand(layout, "-ctk", "f32"), new KvTypes("q8_0", "q4_0"), 8192)) {
            StartupInfo startup = server.buildStartupInfo(null);
            assertThat(startup.kvInUse()).isEqualTo("q8_0/q4_0");
            assertThat(startup.kvWarnings()).isEmpty();
            // One full-attention layer: 8192 cells of 64 values, at 34 (K) and 18 (V) bytes per 32 values.
            assertThat(startup.kvMib()).isCloseTo(0.81, within(layout == TinyModel.Layout.WINDOW ? 0.15 : 0.01));
            assertThat(startup.computeMib()).isPositive();
            assertThat(notices).singleElement().asString().contains("-ctk f32");
            assertThat(sendPost(server.getBaseUrl() + "/completion", "{\"prompt\":\"Once upon\",\"n_predict\":8}")
                            .body())
                    .contains("\"tokens_predicted\":8");
        }
    }

    @Test
    void limitsContextToTrainedContext() throws Exception {
        List<String> command =
                buildLlamaCommand(TinyModel.Layout.DENSE, "--override-kv", "llama.context_length=int:4096");
        try (ServerProcess server = start(command, F16, 16384)) {
            assertThat(server.buildStartupInfo(null).command()).containsSequence("-c", "4096");
        }
    }

    @Test
    void reportsStartupFailureWithLogTail() {
        List<String> command = buildLlamaCommand(TinyModel.Layout.DENSE);
        assertThatThrownBy(() -> start(command, new KvTypes("nonesuch", "nonesuch"), 4096))
                .isInstanceOf(UserException.class)
                .satisfies(failure -> assertThat(
                                requireNonNull(failure.getMessage()).lines())
                        .hasSizeGreaterThan(1)
                        .first()
                        .asString()
                        .contains("exited with status 1", "nonesuch"));
    }

    @Test
    void readsOllamaKvTypeAfterModelLoad() throws Exception {
        String ollama = RealPrograms.locateOllama().toString();
        Map<String, String> environment = Map.of(
                "HOME",
                directory.toString(),
                "OLLAMA_NO_CLOUD",
                "1",
                "OLLAMA_MODELS",
                directory.resolve("models").toString());
        LaunchRequest request = new LaunchRequest(
                new ServerTarget.Launched(List.of(ollama, "serve"), environment, new KvTypes("q8_0", "q8_0")),
                8192,
                2048,
                1,
                directory.resolve("ollama.log"),
                UnaryOperator.identity(),
                null);
        try (ServerProcess server = Launcher.start(request, notices::add, spawned::add)) {
            Path modelfile = Files.writeString(
                    directory.resolve("Modelfile"),
                    "FROM \"" + RealPrograms.getModelFile(TinyModel.Layout.DENSE) + "\"\n");
            ProcessBuilder createCommand = new ProcessBuilder(ollama, "create", "tiny", "-f", modelfile.toString())
                    .redirectErrorStream(true)
                    .redirectOutput(ProcessBuilder.Redirect.DISCARD);
            createCommand.environment().putAll(environment);
            createCommand.environment().put("OLLAMA_HOST", server.getBaseUrl());
            assertThat(createCommand.start().waitFor()).isZero();
            assertThat(sendPost(
                                    server.getBaseUrl() + "/api/generate",
                                    "{\"model\":\"tiny\",\"prompt\":\"Once\",\"raw\":true,\"stream\":false,\"options\":{\"num_predict\":4}}")
                            .body())
                    .contains("\"eval_count\":4");
            StartupInfo startup = server.buildStartupInfo(null);
            assertThat(startup.kvInUse()).isEqualTo("q8_0");
            assertThat(startup.kvWarnings()).isEmpty();
            assertThat(startup.kvMib()).isCloseTo(1.06, within(0.1));
        }
    }

    @Test
    void reportsMissingProgram() {
        assertThatThrownBy(() -> start(List.of("no-such-llama-server"), F16, 4096))
                .isInstanceOf(UserException.class)
                .hasMessageContainingAll("Cannot run no-such-llama-server", "PATH");
    }

    @Test
    void reducesContextToKeepLayersOnGpu() throws Exception {
        try (ServerProcess server = start(buildFakeCommand("small-gpu"), F16, 32768)) {
            assertThat(server.buildStartupInfo(null).command()).containsSequence("-c", "7680");
            assertThat(server.buildStartupInfo(null).kvWarnings())
                    .containsExactly(
                            "At a context of 32K tokens the server would move layers off the GPU, so it runs with 7680.");
            assertThat(spawned).hasSize(2);
        }
    }

    @Test
    void keepsContextIfWeightsNeverFit() throws Exception {
        try (ServerProcess server = start(buildFakeCommand("tiny-gpu"), F16, 32768)) {
            assertThat(server.buildStartupInfo(null).command()).containsSequence("-c", "32768");
            assertThat(server.buildStartupInfo(null).kvWarnings())
                    .singleElement()
                    .asString()
                    .contains("moved weights off the GPU");
        }
    }

    @Test
    void retriesOutOfMemoryWithSmallerContext() throws Exception {
        try (ServerProcess server = start(buildFakeCommand("oom"), F16, 8192)) {
            assertThat(server.buildStartupInfo(null).kvWarnings())
                    .anyMatch(warning -> warning.endsWith("does not fit in memory, so it runs with 6K."));
        }
    }

    @Test
    void keepsUserContextWithoutKvOption() {
        assertThatThrownBy(() -> start(buildFakeCommand("oom", "-m", "a.gguf", "-c", "8192"), null, 4096))
                .hasMessageStartingWith("The server ran out of memory");
    }

    @Test
    void dropsRejectedArgument() throws Exception {
        try (ServerProcess server = start(buildFakeCommand("old"), F16, 4096)) {
            assertThat(server.buildStartupInfo(null).command())
                    .doesNotContain("--cache-ram")
                    .contains("-lv");
            assertThat(server.buildStartupInfo(null).kvWarnings())
                    .singleElement()
                    .asString()
                    .contains("not verified");
        }
    }

    @Test
    void redactsKeysInLog() throws Exception {
        try (ServerProcess server =
                start(buildFakeCommand("plain", "--api-key=s3cret", "--hf-token", "hunter2"), null, 4096)) {
            assertThat(server.getApiKey()).isEqualTo("s3cret");
        }
        assertThat(directory.resolve("logs/server.log")).content(UTF_8).contains("--api-key=*** --hf-token ***");
    }

    @Test
    void stopsChildOfCrashedServerOnInterruptedThread() throws Exception {
        ServerProcess server = start(buildFakeCommand("parent"), null, 4096);
        ProcessHandle child = server.getHandle().children().findFirst().orElseThrow();
        server.getHandle().destroyForcibly();
        assertThat(server.findExitReason()).startsWith("The server ").contains("status");
        Thread.currentThread().interrupt();
        server.close();
        server.close();
        assertThat(Thread.interrupted()).isTrue();
        assertThat(ProcessTree.isRunning(child)).isFalse();
    }

    @Test
    void stopsLoadingServerOnInterrupt() {
        assertThatThrownBy(() ->
                        Launcher.start(createRequest(buildFakeCommand("hang"), null, 4096), notices::add, process -> {
                            spawned.add(process);
                            Thread.currentThread().interrupt();
                        }))
                .isInstanceOf(InterruptedException.class);
    }

    @Test
    void reportsInterruptAndNotTheExitThatCtrlCAlsoCaused() {
        LaunchRequest request = createRequest(buildFakeCommand("hang"), null, 4096);
        assertThatThrownBy(() -> Launcher.start(request, notices::add, process -> {
                    process.destroy();
                    process.onExit().join();
                    Thread.currentThread().interrupt();
                }))
                .isInstanceOf(InterruptedException.class);
    }

    @Test
    void identifiesOrphanByPidAndStartTime() throws Exception {
        ProcessHandle orphan =
                new ProcessBuilder(buildFakeCommand("hang")).start().toHandle();
        spawned.add(orphan);
        Instant startTime = orphan.info().startInstant().orElseThrow();
        assertThat(OrphanProcesses.stopProcess(new ProcessStart("f16", orphan.pid(), startTime.minusSeconds(5))))
                .isFalse();
        assertThat(orphan.isAlive()).isTrue();
        assertThat(OrphanProcesses.stopProcess(new ProcessStart("f16", orphan.pid(), startTime)))
                .isTrue();
    }
}
