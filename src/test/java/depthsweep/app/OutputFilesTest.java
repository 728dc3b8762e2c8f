package depthsweep.app;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.StandardOpenOption.APPEND;
import static org.assertj.core.api.Assertions.assertThat;

import depthsweep.testing.CliRunner;
import depthsweep.testing.MockServerConfig;
import depthsweep.testing.SimulatedServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** No command destroys content that depthsweep did not write. */
@DisabledOnOs(value = OS.WINDOWS, disabledReason = "Creating symbolic links requires a privilege")
class OutputFilesTest {
    private static final String TABLE = "| model | test | t/s |\n|-|-|-|\n| m | tg32 | 50.0 |\n";
    private static final String USER_TEXT = "my notes\n";
    private static final Path FORMAT_1_LOG = Path.of("src/test/resources/ledgers/format-1/toy/samples.jsonl");

    @TempDir
    Path directory;

    private CliRunner cli;

    @BeforeEach
    void createInputs() throws IOException {
        cli = new CliRunner(directory);
        writeFile("table.md", TABLE);
        writeFile("sweeps/old/samples.jsonl", Files.readString(FORMAT_1_LOG));
    }

    private Path writeFile(String name, String content) throws IOException {
        Path file = directory.resolve(name);
        Files.createDirectories(file.resolveSibling(""));
        return Files.writeString(file, content);
    }

    private Map<Path, String> readTree() throws IOException {
        Map<Path, String> contents = new TreeMap<>();
        try (Stream<Path> paths = Files.walk(directory)) {
            for (Path path : paths.toList()) {
                contents.put(path, Files.isRegularFile(path) ? Files.readString(path, ISO_8859_1) : "");
            }
        }
        return contents;
    }

    private void assertRejected(String command, String expectedMessage) throws IOException {
        Map<Path, String> before = readTree();

        CliRunner.CliResult result = cli.run(command).assertExitStatus(2);

        assertThat(result.err()).contains(expectedMessage);
        assertThat(result.out()).isEmpty();
        assertThat(readTree()).isEqualTo(before);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            compare table.md --save-result table.md                        | would replace the input
            compare table.md --save-result absent/../table.md              | would replace the input
            compare table.md --save-result symlink.md                      | would replace the input
            compare table.md --save-result hardlink.md                     | would replace the input
            compare user/report.md --out user                              | would replace the input
            compare sweeps/old --save-result ledger-hardlink               | would replace the input
            compare table.md --out user                                    | is not recorded in .depthsweep-outputs
            compare table.md --out page                                    | is not recorded in .depthsweep-outputs
            compare table.md --out picture                                 | is not recorded in .depthsweep-outputs
            compare table.md --out linked                                  | would replace the input
            compare table.md --out new --save-result new/sweep.png         | this command's reports
            compare table.md --out new --save-result dangling              | this command's reports
            compare table.md --out new --save-result new                   | collides with the output
            compare table.md --out sweep-link                              | holds a sweep
            compare table.md --save-result charts/old/sweep.svg            | belongs to a stored sweep
            compare table.md --save-result sweep-link/server-1.log         | belongs to a stored sweep
            report sweeps/old --format csv --save-result ledger-hardlink   | would replace the input
            report sweeps/old --format csv --save-result sweeps/old/report.md | belongs to a stored sweep
            resume sweeps/old --save-result ledger-hardlink                | would replace the input
            resume partial --yes --save-result partial/samples.jsonl       | belongs to a stored sweep
            run --out user -- llama-server                                 | is not recorded in .depthsweep-outputs
            run --out picture -- llama-server                              | is not recorded in .depthsweep-outputs
            run --out log -- llama-server                                  | is not recorded in .depthsweep-outputs
            run --out charts/old -- llama-server                           | holds a sweep
            run --out new --emit-progress new/server-1.log -- llama-server | this command's reports
            run --emit-progress x --save-result ./x -- llama-server        | collides with the output
            run --corpus table.md --emit-progress symlink.md -- llama-server | would replace the input
            run --prompts table.md --save-result hardlink.md -- llama-server | would replace the input
            run --save-result table.md -- llama-server -m table.md         | would replace the input
            run plan.yaml --save-result plan.yaml                          | would replace the input
            demo --out user                                                | is not recorded in .depthsweep-outputs
            """)
    void rejectsConflictAndChangesNothing(String command, String expectedMessage) throws IOException {
        for (String name : List.of("user/report.md", "page/report.html", "picture/power.svg", "log/server-1.log")) {
            writeFile(name, TABLE);
        }
        writeFile("plan.yaml", "command: llama-server -m model.gguf\n");
        writeFile("partial/samples.jsonl", Files.readAllLines(FORMAT_1_LOG).getFirst() + "\n");
        Path table = directory.resolve("table.md");
        Files.createSymbolicLink(directory.resolve("symlink.md"), table);
        Files.createSymbolicLink(
                Files.createDirectory(directory.resolve("linked")).resolve("report.md"), table);
        Files.createSymbolicLink(directory.resolve("dangling"), Path.of("new/report.md"));
        Files.createSymbolicLink(directory.resolve("sweep-link"), Path.of("sweeps/old"));
        Files.createLink(directory.resolve("hardlink.md"), table);
        Files.createLink(directory.resolve("ledger-hardlink"), directory.resolve("sweeps/old/samples.jsonl"));

        assertRejected(command, expectedMessage);
    }

    @Test
    void replacesItsOwnOutputsUntilTheyAreEdited() throws IOException {
        String command = "compare table.md --out . --format csv --save-result result.csv";
        writeFile("table.md", TABLE + "| m | pp512 | 900.0 |\n");
        cli.run("compare table.md table.md --out . --save-result result.csv").assertExitStatus(0);
        assertThat(directory.resolve("ratio.png")).exists();

        CliRunner.CliResult result = cli.run(command).assertExitStatus(0);

        assertThat(directory.resolve("result.csv")).hasContent(result.out());
        assertThat(directory.resolve("ratio.png")).as("a stale chart").doesNotExist();
        assertThat(directory).isDirectoryNotContaining("glob:**backup*");

        Files.writeString(directory.resolve("report.md"), USER_TEXT, APPEND);
        assertRejected(command, "was modified after depthsweep wrote it");
    }

    @Test
    void preservesExistingContentOfOptionFile() throws IOException {
        writeFile("result.csv", USER_TEXT);
        writeFile("events", USER_TEXT);
        cli.simulateServer(new MockServerConfig());
        for (String name : List.of("first", "second")) {
            String result = cli.run(
                            "run --depth 0 --pp 128 --tg 8 --runs 1 --format csv --save-result result.csv"
                                    + " --emit-progress events --name",
                            name,
                            "--base-url",
                            SimulatedServer.URL)
                    .assertExitStatus(0)
                    .out();
            assertThat(directory.resolve("result.csv")).hasContent(result);
        }

        assertThat(directory.resolve("events")).content().contains("bench_complete");
        assertThat(directory.resolve("depthsweep-backup-1/result.csv")).hasContent(USER_TEXT);
        assertThat(directory.resolve("depthsweep-backup-1/events")).hasContent(USER_TEXT);
        assertThat(directory.resolve("depthsweep-backup-2")).doesNotExist();
    }

    @Test
    void writesToADeviceDirectly() {
        assertThat(cli.run("report sweeps/old --format csv --save-result /dev/null")
                        .assertExitStatus(0)
                        .err())
                .isEmpty();
    }

    @Test
    void preservesUntrackedReportOfFormat1Sweep() throws IOException {
        Path report = writeFile("sweeps/old/report.md", USER_TEXT);
        cli.run("report sweeps/old --format csv --save-result sweeps/old/result.csv")
                .assertExitStatus(0);

        String markdown = cli.run("report sweeps/old").assertExitStatus(0).out();

        assertThat(report).hasContent(markdown);
        assertThat(directory.resolve("sweeps/old/depthsweep-backup-1/report.md"))
                .hasContent(USER_TEXT);
        Files.writeString(report, USER_TEXT, APPEND);
        assertRejected("report sweeps/old", "was modified after depthsweep wrote it");
    }

    @Test
    void recognizesReportsWithoutAManifestByTheirPage() throws IOException {
        String command = "compare a<&'\"=`é>=table.md --out out";
        String markdown = cli.run(command).assertExitStatus(0).out();
        Files.delete(directory.resolve("out").resolve(OutputManifest.FILE_NAME));

        writeFile("out/report.md", markdown + USER_TEXT);
        assertRejected(command, "report.md is an output path");

        writeFile("out/report.md", markdown);
        cli.run(command).assertExitStatus(0);
        assertThat(directory.resolve("out/depthsweep-backup-1/report.md")).hasContent(markdown);
    }

    @Test
    void preservesReportCreatedAfterReservation() throws IOException {
        var paths = new OutputPaths(directory, directory);
        var files = new OutputFiles(paths, List.of(), _ -> {});
        files.reserveReports(false);
        writeFile("report.md", USER_TEXT);
        Path image = writeFile("power.svg", USER_TEXT);

        ReportWriter.writeReport(TABLE, files);
        files.deleteStaleFile(image);

        assertThat(directory.resolve("depthsweep-backup-1/report.md")).hasContent(USER_TEXT);
        assertThat(image).hasContent(USER_TEXT);
    }

    @Test
    void deletesOnlyCreatedPathsAfterFailedStart() throws IOException {
        Path empty = Files.createDirectory(directory.resolve("empty"));
        Path link = Files.createSymbolicLink(directory.resolve("link"), empty);

        for (String out : List.of("empty", "link", "empty/a/b")) {
            cli.run("run --out " + out + " --", directory.resolve("llama-server"))
                    .assertExitStatus(2);
        }

        assertThat(empty).isEmptyDirectory();
        assertThat(link).isSymbolicLink();
    }

    @Test
    void allowsRetryAfterFailedStartWroteLog() throws IOException {
        Path server = writeFile("llama-server", "#!/bin/sh\necho cannot load the model\nexit 1\n");
        assertThat(server.toFile().setExecutable(true)).isTrue();

        for (int attempt = 0; attempt < 2; attempt++) {
            assertThat(cli.run("run --out out --", server).assertExitStatus(2).err())
                    .contains("cannot load the model");
        }
    }
}
