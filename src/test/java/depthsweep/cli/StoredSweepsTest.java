package depthsweep.cli;

import static org.assertj.core.api.Assertions.assertThat;

import depthsweep.metrics.ResultCell;
import depthsweep.metrics.VariantResult;
import depthsweep.plan.Dialect;
import depthsweep.samplelog.SampleLog;
import depthsweep.samplelog.entry.SweepHeader;
import depthsweep.testing.CliRunner;
import depthsweep.testing.MockServerConfig;
import depthsweep.testing.SimulatedServer;
import depthsweep.testing.StoredSweeps;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.node.ObjectNode;

/** Sweeps in each released format are read completely, produce their original metrics, and resume. */
class StoredSweepsTest {
    @TempDir
    Path directory;

    static IntStream listFormats() {
        return IntStream.rangeClosed(1, SweepHeader.CURRENT_FORMAT);
    }

    static List<Path> listSweeps() throws IOException {
        List<Path> sweeps = new ArrayList<>();
        for (int format = 1; format <= SweepHeader.CURRENT_FORMAT; format++) {
            sweeps.addAll(StoredSweeps.listSweeps(format));
        }
        return sweeps;
    }

    @ParameterizedTest
    @MethodSource("listSweeps")
    void readsEveryLine(Path sweepDirectory) throws IOException {
        List<ObjectNode> lines = StoredSweeps.readLines(sweepDirectory);
        StoredSweeps.writeLines(directory.resolve("old"), lines);
        var cli = new CliRunner(directory);

        CliRunner.CliResult curves = cli.run("compare old --format csv").assertExitStatus(0);

        assertThat(curves.err()).doesNotContain("damaged");
        assertThat(roundNumbers(curves.out()))
                .isEqualToNormalizingNewlines(roundNumbers(Files.readString(sweepDirectory.resolve("curves.csv"))));
        assertThat(cli.run("report old --format requests").out().lines().skip(1))
                .hasSameSizeAs(lines.stream().filter(line -> line.has("spot")).toList());
    }

    /** The order of floating-point operations may change the last digits. */
    private static String roundNumbers(String csv) {
        return Pattern.compile("\\d+\\.\\d+")
                .matcher(csv)
                .replaceAll(number -> String.format(Locale.ROOT, "%.9g", Double.valueOf(number.group())));
    }

    @ParameterizedTest
    @MethodSource("listFormats")
    void resumesWithoutChangingStoredLines(int format) throws IOException {
        var config = new MockServerConfig();
        config.dialect = Dialect.LLAMA_SERVER;
        var cli = new CliRunner(directory);
        cli.simulateServer(config);
        List<ObjectNode> lines =
                StoredSweeps.readLines(StoredSweeps.getDirectory(format).resolve("interrupted"));
        lines.getFirst().withObject("/plan/variants/0/target").put("baseUrl", SimulatedServer.URL);
        lines.getFirst().withObject("/plan/settings").put("coolDownSeconds", 0.0);
        StoredSweeps.writeLines(directory.resolve("old"), lines);
        String before = Files.readString(directory.resolve("old").resolve(SampleLog.FILE_NAME));

        cli.run("resume old").assertExitStatus(0);

        String after = Files.readString(directory.resolve("old").resolve(SampleLog.FILE_NAME));
        assertThat(after).startsWith(before);
        assertThat(after.lines().filter(line -> line.contains("\"type\":\"upgrade\"")))
                .hasSize(format < SweepHeader.CURRENT_FORMAT ? 1 : 0);
        VariantResult variant = cli.readSweep("old").getVariants().getFirst();
        assertThat(variant.getCells()).hasSize(4).allMatch(ResultCell::hasSpeed);
        assertThat(variant.getSamples())
                .map(sample -> sample.id().launch())
                .startsWith(0, 0, 0, 1)
                .isSorted()
                .endsWith(1);
    }

    /** Each marker's file name is the one that its format's release created. */
    @ParameterizedTest
    @CsvSource({
        "1,  d5e357285540acf8972a8a6781cf2757d961ab7411f22c5a5cf272a3fa9a3f1a",
        "2,  45408f7e69b5c940ec08f71ff1a96a60382af053dca03f6c0f322348b8215c35"
    })
    void acceptsTrustMarkerOfEarlierFormat(int format, String digest) throws IOException {
        StoredSweeps.writeLines(
                directory.resolve("old"),
                StoredSweeps.readLines(StoredSweeps.getDirectory(format).resolve("every-field")));
        var cli = new CliRunner(directory);
        Path markers = Files.createDirectories(directory.resolve("cache/depthsweep/started"));
        assertThat(cli.run("resume old").assertExitStatus(2).err()).contains("You did not start this sweep");

        Files.createFile(markers.resolve(digest));

        assertThat(cli.run("resume old").assertExitStatus(2).err())
                .contains("Resuming needs")
                .doesNotContain("You did not start");
    }

    @Test
    void rejectsLinesOfNewerFormat() throws IOException {
        List<ObjectNode> lines = new ArrayList<>(
                StoredSweeps.readLines(StoredSweeps.getDirectory(1).resolve("toy")));
        lines.add(lines.getFirst().objectNode().put("type", "upgrade").put("format", SweepHeader.CURRENT_FORMAT + 1));
        StoredSweeps.writeLines(directory.resolve("new"), lines);

        assertThat(new CliRunner(directory)
                        .run("report new")
                        .assertExitStatus(2)
                        .err())
                .contains("is in format " + (SweepHeader.CURRENT_FORMAT + 1), "Update depthsweep");
    }
}
