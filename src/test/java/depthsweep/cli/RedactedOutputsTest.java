package depthsweep.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import depthsweep.demo.TinyModel.Layout;
import depthsweep.samplelog.SampleLog;
import depthsweep.testing.CliRunner;
import depthsweep.testing.RealPrograms;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Isolated;

/** No output of any command shows a key, a home directory, a remote host or a control character. */
@Isolated
class RedactedOutputsTest {
    private static final Path FORMAT_1_LOG = Path.of("src/test/resources/ledgers/format-1/toy", SampleLog.FILE_NAME);

    /** Every key in these tests contains it. */
    private static final String MARKER = "canary";

    @TempDir
    Path directory;

    private CliRunner cli;

    @BeforeEach
    void createCli() {
        cli = new CliRunner(directory);
    }

    private Path writeFile(String name, String content) throws IOException {
        Path file = directory.resolve(name);
        Files.createDirectories(file.resolveSibling(""));
        return Files.writeString(file, content);
    }

    private void assertNoKeyInFiles(String outputDirectory) throws IOException {
        try (Stream<Path> files = Files.list(directory.resolve(outputDirectory))) {
            for (Path file : files.toList()) {
                assertThat(file + Files.readString(file, ISO_8859_1)).doesNotContain(MARKER);
            }
        }
    }

    @Test
    @DisabledOnOs(OS.WINDOWS)
    void hidesKeysThatALaunchedServerEchoes() throws Exception {
        writeFile("wrapper.sh", """
                env
                echo "error: rejected $PGPASSWORD, $GITHUB_PAT, $INLINE and $INHERITED"
                echo "warning: cannot log in with canary-redis"
                exec "$@"
                """);
        writeFile(
                "plan.yaml", """
                command: env INLINE=canary-inline sh ./wrapper.sh '%s' -m '%s' -t 1
                extra-body: {clientSecret: canary-1, openaiApiKey: canary-2, bearerToken: canary-3, top_p: 0.9}
                env:
                  PGPASSWORD: canary-4
                  OPENAI_API_KEY_2: canary-5
                  HF_TOKEN_READ: canary-6
                  GITHUB_PAT: canary-7
                  PROXY_PASS: canary-8
                  CACHE: redis://:canary-redis@localhost:6379/0
                  CUDA_VISIBLE_DEVICES: 0,1
                """.formatted(RealPrograms.locateLlamaServer(), RealPrograms.getModelFile(Layout.DENSE)));
        cli.environment.put("INHERITED", "canary-inherited");

        assertThat(cli.run("run plan.yaml --dry-run").assertExitStatus(0).out())
                .contains("CUDA_VISIBLE_DEVICES=0,1", "PGPASSWORD='<secret: PGPASSWORD>'", "--cache-ram 0")
                .doesNotContain(MARKER);
        CliRunner.CliResult result = cli.await(
                        cli.start("run plan.yaml --out out --depth 0 256 --pp 128 --runs 1 --emit-progress out/events"))
                .assertExitStatus(0);

        assertThat(result.out() + result.err()).doesNotContain(MARKER);
        assertNoKeyInFiles("out");
        assertThat(directory.resolve("out/server-1.log")).content().contains("and <secret: INHERITED>");
        assertThat(cli.readSweep("out").getSettings().sampling().extraBody()).containsEntry("top_p", 0.9);
    }

    /** Starts a sweep whose server appends its variable {@code FISH} to a file and exits. */
    private Path startFailingSweep() throws IOException {
        Path received = directory.resolve("received");
        Path script = writeFile("server.sh", "echo \"$FISH\" >> '" + received + "'; exit 1");
        // The first variant is measured, so that the sweep is kept.
        writeFile("plan.yaml", """
                variants:
                  good: {command: "'%s' -m '%s' -t 1"}
                  bad: {command: "sh '%s'", env: {FISH: canary-fish}}
                """.formatted(
                        RealPrograms.locateLlamaServer(), RealPrograms.getModelFile(Layout.DENSE), script));
        cli.run("run plan.yaml --out out --depth 0 --pp 128 --runs 1").assertExitStatus(1);
        Files.delete(received);
        return received;
    }

    @Test
    @DisabledOnOs(OS.WINDOWS)
    void readsEnvironmentOnResumeOnlyForTrustedSweep() throws IOException {
        Path received = startFailingSweep();
        assertThat(cli.run("resume out").assertExitStatus(2).err()).contains("Resuming needs FISH");

        cli.environment.put("FISH", "canary-environment");
        assertThat(cli.run("resume out").assertExitStatus(1).err()).contains("Taking FISH from the environment");

        cli.environment.put("XDG_CACHE_HOME", directory.resolve("another-user").toString());
        assertThat(cli.run("resume out --yes").assertExitStatus(2).err()).contains("Resuming needs FISH");
        cli.input = "canary-typed\n";
        cli.run("resume out --yes").assertExitStatus(1);

        assertThat(Files.readAllLines(received)).containsExactly("canary-environment", "canary-typed");
        assertNoKeyInFiles("out");
    }

    @Test
    @DisabledOnOs(OS.WINDOWS)
    void requiresOverriddenVariableOnResume() throws IOException {
        cli.environment.put("FISH", "canary-overridden");
        startFailingSweep();

        assertThat(cli.run("resume out").assertExitStatus(2).err()).contains("Resuming needs the plan's FISH");
    }

    @Test
    void hidesAxisValuesInVariantNames() throws IOException {
        writeFile("plan.yaml", """
                command: llama-server -m ${model} --login ${login}
                matrix:
                  env.FISH: [canary-a, 'redis://:canary-b@db']
                  login: [canary/c+, canary-d]
                  model: [a.gguf, b.gguf]
                  -ub: [512, 2048]
                """);

        assertThat(cli.run("run plan.yaml --dry-run").assertExitStatus(0).out())
                .contains("FISH#1 login#1 a ub=512:", "FISH#2 login#2 b ub=2048:")
                .doesNotContain(MARKER);
    }

    @Test
    void hidesKeysThatFormat1StoredInClear() throws IOException {
        String key = "canary7Qx2Vb9Lm4";
        String sampleLog = Files.readString(FORMAT_1_LOG)
                .replace("[\"llama-server\",", "[\"env\",\"FISH=canary-fish\",\"llama-server\",")
                .replace("\"environment\":{}", "\"environment\":{\"GITHUB_PAT\":\"" + key + "\"}")
                .replace("\"name\":\"q4_0\"", "\"name\":\"" + key + "\"")
                .replace("\"variant\":\"q4_0\"", "\"variant\":\"" + key + "\"")
                .replace("\"notes\":[]", "\"notes\":[\"Bad login canary-fish with PGPASSWORD=canary-inherited.\"]");
        writeFile("old/" + SampleLog.FILE_NAME, sampleLog);

        for (String command : List.of("report old", "report old --format json", "compare old --out comparison")) {
            CliRunner.CliResult result = cli.run(command).assertExitStatus(0);
            assertThat(result.out() + result.err()).doesNotContain(MARKER);
        }

        assertNoKeyInFiles("comparison");
        assertThat(directory.resolve("comparison/report.md"))
                .content()
                .contains("llama-server -m toy.gguf", "Bad login");
        assertThat(cli.readSweep("old").listSeries()).hasSize(2);
        assertThat(directory.resolve("old").resolve(SampleLog.FILE_NAME)).hasContent(sampleLog);
    }

    @Test
    void sanitizesTypedNamesAndPathsInErrors() throws IOException {
        String name = "in /home/canary/build \u001b[31m";
        writeFile("plan.yaml", "command: llama-server\nvariants: [{name: \"in /home/canary/build \\e[31m\"}]");
        String sampleLog = FORMAT_1_LOG.toAbsolutePath().toString();

        List<CliRunner.CliResult> results = List.of(
                cli.run("compare --format csv --out comparison", name + "=" + sampleLog)
                        .assertExitStatus(0),
                cli.run("run --dry-run --label", name).assertExitStatus(0),
                cli.run("run plan.yaml --dry-run").assertExitStatus(0),
                cli.run("run --dry-run --label /home/canary/../build").assertExitStatus(2),
                cli.run("run --dry-run --depth", "/home/canary/build\u001b").assertExitStatus(2),
                cli.run("report /home/canary/build").assertExitStatus(2));

        assertThat(results)
                .allSatisfy(result ->
                        assertThat(result.out() + result.err()).contains("~/").doesNotContain(MARKER, "\u001b"));
        assertNoKeyInFiles("comparison");
    }

    @Test
    void hidesKeysInUsageErrors() {
        assertThat(cli.run("run --api-key a canary7Qx2Vb9Lm4")
                        .assertExitStatus(2)
                        .err())
                .contains("Unexpected argument")
                .doesNotContain(MARKER);
        assertThat(cli.run("run --depth 0 HF_TOKEN=canary").assertExitStatus(2).err())
                .contains("HF_TOKEN=<secret")
                .doesNotContain(MARKER);
    }
}
