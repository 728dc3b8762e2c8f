package depthsweep.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import depthsweep.app.ExitStatus;
import depthsweep.app.Invocation;
import depthsweep.common.UserException;
import depthsweep.samplelog.SampleLog;
import depthsweep.server.http.Transport;
import depthsweep.testing.CliRunner;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CompareCommandTest {
    private static final String TURBO3 =
            Path.of("sweeps/published/turbo3.md").toAbsolutePath().toString();
    private static final String TURBO2 =
            Path.of("sweeps/published/turbo2.md").toAbsolutePath().toString();

    private final ByteArrayOutputStream out = new ByteArrayOutputStream();
    private final ByteArrayOutputStream err = new ByteArrayOutputStream();
    private String input = "";

    @TempDir
    Path directory;

    private ExitStatus runCompare(String... arguments) {
        out.reset();
        return CompareCommand.run(
                List.of(arguments),
                new Invocation(
                        new ByteArrayInputStream(input.getBytes(UTF_8)),
                        new PrintStream(out, true, UTF_8),
                        new PrintStream(err, true, UTF_8),
                        Map.of(),
                        directory,
                        false,
                        Transport.SYSTEM));
    }

    @Test
    void comparesPublishedTablesAndImportsOwnReport() {
        assertThat(runCompare(TURBO3, TURBO2, "--name", "turbo")).isEqualTo(ExitStatus.OK);

        String report = out.toString(UTF_8);
        assertThat(report)
                .startsWith("**At 252K, turbo2 decodes 1.50x as fast as turbo3")
                .contains("smooth")
                .doesNotContain("cliff", "Warning");
        assertThat(directory.resolve("sweeps/turbo/report.md")).content(UTF_8).isEqualTo(report);
        assertThat(Stream.of("sweep.png", "sweep.svg", "report.html"))
                .allSatisfy(name ->
                        assertThat(directory.resolve("charts/turbo/" + name)).isNotEmptyFile());

        input = report;
        runCompare("-", "--out", "again");
        assertThat(out.toString(UTF_8)).isEqualTo(report);
        assertThat(directory.resolve("again/sweep.png")).isNotEmptyFile();
    }

    @Test
    void writesCsvUnderGivenNames() throws IOException {
        Files.copy(Path.of(TURBO2), directory.resolve("kv=turbo2.md"));

        runCompare("+old=" + TURBO3, "kv=turbo2.md", "--format", "csv", "--save-result", "results/all.csv");

        assertThat(out.toString(UTF_8).lines())
                .startsWith("series,metric,depth,tokens,concurrency,mean,std")
                .contains("'+old,tg,258048,32,1,11.78,", "kv=turbo2,cold_pp,258048,2048,1,1252.6,");
        assertThat(directory.resolve("results/all.csv")).hasBinaryContent(out.toByteArray());
    }

    @Test
    void failsGateOnRegressionAndPassesOnRepeat() {
        assertThat(runCompare(TURBO3, TURBO2, "--baseline", "turbo2", "--fail-below", "0.95"))
                .isEqualTo(ExitStatus.GATE_FAILED);
        assertThat(err.toString(UTF_8)).contains("Gate FAILED: turbo3 tg", "Gate passed: turbo3 cold pp");

        assertThat(runCompare(TURBO3, TURBO3, "--fail-below", "1")).isEqualTo(ExitStatus.OK);
        assertThat(out.toString(UTF_8))
                .startsWith("**There is no difference in decode speed between turbo3 (2) and turbo3");
    }

    @Test
    void failsGateOnIncompleteSweepAndRejectsUnmeasuredBaseline() throws IOException {
        List<String> entries = Files.readAllLines(Path.of("src/test/resources/ledgers/format-1/toy/samples.jsonl"));
        Map<String, Integer> entryCounts =
                Map.of("complete", entries.size(), "killed", entries.size() - 1, "unstarted", 1);
        for (var sweep : entryCounts.entrySet()) {
            Files.write(
                    Files.createDirectory(directory.resolve(sweep.getKey())).resolve(SampleLog.FILE_NAME),
                    entries.subList(0, sweep.getValue()));
        }

        assertThat(runCompare("complete", "killed", "unstarted", "--fail-below", "0.01"))
                .isEqualTo(ExitStatus.GATE_FAILED);
        assertThat(err.toString(UTF_8).lines().filter(line -> line.startsWith("Gate FAILED")))
                .anyMatch(line -> line.matches("Gate FAILED: killed.* did not complete its sweep\\."))
                .anyMatch(line -> line.matches("Gate FAILED: unstarted.* has no measurements\\."))
                .allMatch(line -> line.matches("Gate FAILED: (killed|unstarted).*"));
        assertThatThrownBy(() -> runCompare("unstarted", "complete", "--fail-below", "0.01"))
                .isInstanceOf(UserException.class)
                .hasMessageContaining("needs a baseline, and unstarted");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            --format md                    | Nothing to compare
            missing.md                     | no such file
            a= TABLE                       | names no input
            - a=-                          | only once
            TABLE --format json            | not one of md, csv
            TABLE --baseline turbo4        | Did you mean turbo3?
            TABLE --fail-below 0,9         | such as 0.95
            TABLE --fail-below 0.9         | needs a baseline and another series
            TABLE --name ../up             | not a directory name
            TABLE --out sweeps/kept        | holds a sweep
            TABLE --name kept              | holds a sweep
            TABLE --out charts/kept        | holds a sweep
            TABLE --save-result sweeps/kept/samples.jsonl | belongs to a stored sweep
            TABLE --out sweeps/kept/samples.jsonl/x       | Cannot write
            """)
    void rejectsInvalidArgumentsWithHint(String arguments, String expectedMessage) throws IOException {
        Path sampleLog =
                Files.createDirectories(directory.resolve("sweeps/kept")).resolve(SampleLog.FILE_NAME);
        Files.writeString(sampleLog, "{}\n");
        String[] argumentArray = Stream.of(arguments.split(" "))
                .map(argument -> argument.equals("TABLE") ? TURBO3 : argument)
                .toArray(String[]::new);

        assertThatThrownBy(() -> runCompare(argumentArray))
                .isInstanceOf(UserException.class)
                .hasMessageContaining(expectedMessage);
        assertThat(out.size()).isZero();
        assertThat(sampleLog).hasContent("{}\n");
    }

    @Test
    void printsHelpOfNamedCommand(@TempDir Path emptyDirectory) {
        assertThat(new CliRunner(emptyDirectory)
                        .run("help compare")
                        .assertExitStatus(0)
                        .out())
                .startsWith("Usage: depthsweep compare");
    }
}
