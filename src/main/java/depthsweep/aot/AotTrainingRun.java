package depthsweep.aot;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import depthsweep.cli.Main;
import java.io.File;
import java.io.IOException;
import java.io.PrintStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Pattern;
import org.apache.commons.io.FileUtils;
import org.apache.commons.lang3.ArrayUtils;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * The training run for the JVM's ahead-of-time cache: a short sweep of a mock llama-server, which loads the classes
 * that a real sweep needs. The launcher script runs it once per jar and discards its results.
 */
final class AotTrainingRun {
    private static final String SERVER_PROPERTIES = """
            {"data": [{"id": "mock"}], "default_generation_settings": {"n_ctx": 8192}}""";
    private static final Pattern TOKEN = Pattern.compile("(?s).{1,4}");
    private static final int MS_PER_TOKEN = 2;

    private int[] cachedTokens = {};

    public static void main(String[] arguments) throws IOException {
        File outputDirectory = Files.createTempDirectory("depthsweep-aot").toFile();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> FileUtils.deleteQuietly(outputDirectory)));
        HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0), 0);
        server.createContext("/", new AotTrainingRun()::handleRequest);
        server.start();
        try {
            String url = "http://127.0.0.1:" + server.getAddress().getPort();
            String[] options = "--depth 0,256 --pp 64 --tg 8 --runs 2".split(" ");
            Main.main(ArrayUtils.addAll(options, "--base-url", url, "--out", outputDirectory.toString()));
        } finally {
            server.stop(0);
        }
    }

    private void handleRequest(HttpExchange exchange) throws IOException {
        try (exchange) {
            JsonNode request =
                    JsonMapper.shared().readTree(exchange.getRequestBody().readAllBytes());
            exchange.sendResponseHeaders(200, 0);
            var body = new PrintStream(exchange.getResponseBody(), true, UTF_8);
            switch (exchange.getRequestURI().getPath()) {
                case "/completion" -> streamCompletion(request, body);
                case "/tokenize" ->
                    body.print("{\"tokens\": " + Arrays.toString(tokenize(request.path("content"))) + "}");
                default -> body.print(SERVER_PROPERTIES);
            }
        }
    }

    private static int[] tokenize(JsonNode prompt) {
        return prompt.isArray()
                ? prompt.valueStream().mapToInt(JsonNode::asInt).toArray()
                : TOKEN.matcher(prompt.asString())
                        .results()
                        .mapToInt(token -> token.group().hashCode() & 0xffff)
                        .toArray();
    }

    private void streamCompletion(JsonNode request, PrintStream body) {
        int[] prompt = tokenize(request.path("prompt"));
        int mismatchIndex = Arrays.mismatch(prompt, cachedTokens);
        int hitCount = mismatchIndex < 0 ? prompt.length - 1 : Math.min(mismatchIndex, prompt.length - 1);
        cachedTokens = prompt;
        int tokenCount = request.path("n_predict").asInt(1);
        for (int token = 1; token <= tokenCount; token++) {
            LockSupport.parkNanos(Duration.ofMillis(MS_PER_TOKEN).toNanos());
            body.print("data: {\"content\": \" word%1$s\", \"tokens_predicted\": %1$s}\n\n".formatted(token));
        }
        int processedCount = prompt.length - hitCount;
        body.print("""
                data: {"stop": true, "stop_type": "limit", "tokens_evaluated": %1$s, "tokens_predicted": %2$s, \
                "timings": {"cache_n": %3$s, "prompt_n": %4$s, "prompt_ms": 2, "predicted_n": %2$s, "predicted_ms": %5$s}}

                """.formatted(prompt.length, tokenCount, hitCount, processedCount, MS_PER_TOKEN * tokenCount));
    }
}
