package depthsweep.server.dialect.llama;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import depthsweep.demo.TinyModel.Layout;
import depthsweep.samplelog.SampleLog;
import depthsweep.testing.CliRunner;
import depthsweep.testing.RealPrograms;
import depthsweep.testing.RunningServer;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** The identity of a real llama-server. */
class RealIdentityTest {
    private static final String SWEEP_COMMAND = "run --depth 0 256 --pp 128 --tg 8 --runs 1 --no-warmup --format csv";

    @TempDir
    Path directory;

    private CliRunner cli;
    private Path model;

    @BeforeEach
    void copyModel() throws IOException {
        cli = new CliRunner(directory);
        model = Files.copy(RealPrograms.getModelFile(Layout.DENSE), directory.resolve("model.gguf"));
    }

    private void changeWeights() throws IOException {
        byte[] weights = Files.readAllBytes(model);
        weights[weights.length - 1021] ^= (byte) 0x80;
        Files.write(model, weights);
    }

    /** Resumes the sweep's first depth against a new server process, whose port replaces the stored one. */
    private CliRunner.CliResult resumeOnNewServer(List<String> storedLines, String flags)
            throws IOException, InterruptedException {
        try (var server = RunningServer.startLlama(directory, model, flags)) {
            Files.write(
                    directory.resolve("out").resolve(SampleLog.FILE_NAME),
                    storedLines.stream()
                            .takeWhile(line -> !line.contains("\"FILL\""))
                            .map(line -> line.replaceFirst("http://127\\.0\\.0\\.1:\\d+", server.url()))
                            .toList());
            return cli.run("resume out");
        }
    }

    @Test
    void resumesAfterRestartButRejectsOtherKvTypeOrWeights() throws Exception {
        try (var server = RunningServer.startLlama(directory, model, "-c 1024")) {
            cli.run(SWEEP_COMMAND + " --out out --base-url", server.url()).assertExitStatus(0);
        }
        List<String> storedLines = Files.readAllLines(directory.resolve("out").resolve(SampleLog.FILE_NAME));

        assertThat(resumeOnNewServer(storedLines, "-c 2048").assertExitStatus(0).out())
                .doesNotContain("not be verified");
        assertThat(resumeOnNewServer(storedLines, "-c 1024 -ctk q4_0 -ctv q4_0")
                        .assertExitStatus(2)
                        .err())
                .contains("The KV type was f16", "is now q4_0");
        changeWeights();
        assertThat(resumeOnNewServer(storedLines, "-c 1024").assertExitStatus(2).err())
                .contains("The weights digest was");
    }

    @Test
    void computesKlOnlyForIdenticalWeights() throws IOException {
        String sweep = "run --depth 0 --pp 64 --tg 8 --runs 1 --no-warmup --fidelity --out ";
        cli.run(sweep + "a --", RunningServer.buildLlamaCommand(model)).assertExitStatus(0);
        cli.run(
                        sweep + "renamed --",
                        RunningServer.buildLlamaCommand(Files.copy(model, directory.resolve("copy.gguf"))))
                .assertExitStatus(0);
        changeWeights();
        cli.run(sweep + "modified --", RunningServer.buildLlamaCommand(model)).assertExitStatus(0);

        CliRunner.CliResult same =
                cli.run("compare a=a b=renamed --format csv --out same").assertExitStatus(0);
        assertThat(same.out().lines()).anyMatch(line -> line.startsWith("b,") && line.contains(",kl,"));
        assertThat(same.err()).doesNotContain("differ in model", "unverified");

        CliRunner.CliResult different =
                cli.run("compare a=a b=modified --format csv --out different").assertExitStatus(0);
        assertThat(different.out().lines()).noneMatch(line -> line.startsWith("b,") && line.contains(",kl,"));
        assertThat(different.err())
                .contains("fingerprints of their weights differ", "model with weights 1 (a); model with weights 2 (b)");
    }

    @Test
    void clearsIdleSlotsBeforeMeasuring() throws Exception {
        try (var server = RunningServer.startLlama(directory, model, "-c 2048 -np 2 --kv-unified --cache-ram 0");
                HttpClient client = HttpClient.newHttpClient()) {
            HttpRequest request = HttpRequest.newBuilder(URI.create(server.url() + "/completion"))
                    .POST(HttpRequest.BodyPublishers.ofString(
                            "{\"id_slot\":1,\"n_predict\":2,\"prompt\":" + Collections.nCopies(500, 400) + "}"))
                    .build();
            assertThat(fetchCachedCount(client, request)).isZero();
            assertThat(fetchCachedCount(client, request)).isEqualTo(499);

            cli.run(SWEEP_COMMAND + " --out out --base-url", server.url()).assertExitStatus(0);

            assertThat(fetchCachedCount(client, request)).isZero();
            assertThat(requireNonNull(cli.readSweep("out")
                                    .getVariants()
                                    .getFirst()
                                    .getSession())
                            .notes())
                    .isEmpty();
        }
    }

    private static int fetchCachedCount(HttpClient client, HttpRequest request)
            throws IOException, InterruptedException {
        JsonNode response = JsonMapper.shared()
                .readTree(client.send(request, HttpResponse.BodyHandlers.ofString())
                        .body());
        return response.at("/timings/cache_n").intValue();
    }
}
