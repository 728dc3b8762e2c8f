package depthsweep.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.contentOf;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** A real server that a test starts itself and passes to {@code --base-url}. */
public record RunningServer(Process process, String url) implements AutoCloseable {
    /** Uses one thread: tiny models gain nothing from more, and they contend on a loaded machine. */
    public static List<String> buildLlamaCommand(Path model) {
        return List.of(RealPrograms.locateLlamaServer().toString(), "-m", model.toString(), "-t", "1");
    }

    public static RunningServer startLlama(Path directory, Path model, String flags)
            throws IOException, InterruptedException {
        return startLlama(directory, new ArrayList<>(buildLlamaCommand(model)), flags, Map.of());
    }

    /** Serves the files in {@code models}, and none from the user's model cache. */
    public static RunningServer startLlamaRouter(Path directory, Path models, String flags)
            throws IOException, InterruptedException {
        String program = RealPrograms.locateLlamaServer().toString();
        List<String> command = new ArrayList<>(List.of(program, "--models-dir", models.toString(), "-t", "1"));
        String cache = directory.resolve("cache").toString();
        return startLlama(directory, command, flags, Map.of("LLAMA_CACHE", cache, "HF_HUB_CACHE", cache));
    }

    private static RunningServer startLlama(
            Path directory, List<String> command, String flags, Map<String, String> environment)
            throws IOException, InterruptedException {
        int port = findFreePort();
        command.addAll(List.of((flags + " --host 127.0.0.1 --port " + port).split(" ")));
        var builder = new ProcessBuilder(command);
        builder.environment().putAll(environment);
        return start(builder, directory, port, "/health");
    }

    /** Keeps Ollama's key and models out of the user's home directory, and disables its cloud access. */
    public static Map<String, String> buildOllamaEnvironment(Path home) {
        return Map.of(
                "HOME", home.toString(),
                "USERPROFILE", home.toString(),
                "OLLAMA_MODELS", home.resolve("models").toString(),
                "OLLAMA_NO_CLOUD", "1");
    }

    /** Starts Ollama with one slot and {@code model} as its only model. */
    public static RunningServer startOllama(Path home, Path model) throws IOException, InterruptedException {
        int port = findFreePort();
        var builder = new ProcessBuilder(RealPrograms.locateOllama().toString(), "serve");
        builder.environment().putAll(buildOllamaEnvironment(home));
        builder.environment().putAll(Map.of("OLLAMA_HOST", "127.0.0.1:" + port, "OLLAMA_NUM_PARALLEL", "1"));
        Path modelfile = Files.writeString(home.resolve("Modelfile"), "FROM " + model + "\nPARAMETER num_thread 1\n");
        RunningServer server = start(builder, home, port, "/api/version");
        int status = builder.command(
                        RealPrograms.locateOllama().toString(), "create", "toy", "-f", modelfile.toString())
                .start()
                .waitFor();
        if (status != 0) {
            server.close();
        }
        assertThat(status)
                .as("ollama create, after:%n%s", Files.readString(getLogFile(home, port)))
                .isZero();
        return server;
    }

    private static RunningServer start(ProcessBuilder builder, Path directory, int port, String readyPath)
            throws IOException, InterruptedException {
        Path logFile = getLogFile(directory, port);
        builder.redirectErrorStream(true).redirectOutput(ProcessBuilder.Redirect.appendTo(logFile.toFile()));
        var server = new RunningServer(builder.start(), "http://127.0.0.1:" + port);
        try (HttpClient client = HttpClient.newHttpClient()) {
            while (!isReady(client, server.url + readyPath)) {
                assertThat(server.process.isAlive())
                        .as(() -> "the server's log:\n" + contentOf(logFile.toFile()))
                        .isTrue();
                Thread.sleep(20);
            }
        } catch (InterruptedException e) {
            server.close();
            throw e;
        }
        return server;
    }

    private static Path getLogFile(Path directory, int port) {
        return directory.resolve("running-" + port + ".log");
    }

    private static boolean isReady(HttpClient client, String url) throws InterruptedException {
        try {
            HttpRequest request = HttpRequest.newBuilder(URI.create(url)).build();
            return client.send(request, HttpResponse.BodyHandlers.discarding()).statusCode() == 200;
        } catch (IOException _) {
            return false;
        }
    }

    private static int findFreePort() throws IOException {
        try (var socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        }
    }

    @Override
    public void close() {
        List<ProcessHandle> children = process.descendants().toList();
        process.destroyForcibly().onExit().join();
        children.forEach(ProcessHandle::destroyForcibly);
    }
}
