package depthsweep.importing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import depthsweep.common.UserException;
import depthsweep.importing.format.ServerLogReader;
import depthsweep.importing.table.ImportDiagnostics;
import depthsweep.importing.table.TableColumns;
import depthsweep.series.Metric;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class PastedInputTest {
    private static final String CLEAN = LlamaBenchyImportTest.HEADER + LlamaBenchyImportTest.COLD_ROWS;

    static Stream<Named<String>> listPastedForms() {
        return Stream.of(
                Named.of("quoted", CLEAN.replaceAll("(?m)^", "> > ")),
                Named.of(
                        "in an issue",
                        "Hi | all\n\n| GPU | RAM |\n|-|-|\n| big | 64 |\n\n```\n" + CLEAN + "```\nThanks, bye"),
                Named.of("bold", CLEAN.replace("50.00", "**50.00**").replace("pp1000 |", "`pp1000` |")),
                Named.of("thousands", CLEAN.replace("2000.00 ± ", "2,000.00 ±")),
                Named.of("decimal commas", CLEAN.replace('.', ',')),
                Named.of("a Windows console", CLEAN.replace("±", "┬▒").replace("\n", "\r\n")),
                Named.of("typed plus-minus", CLEAN.replace("±", "+/-")),
                Named.of("upper case", CLEAN.toUpperCase(Locale.ROOT)),
                Named.of("no header", LlamaBenchyImportTest.COLD_ROWS),
                Named.of("no outer pipes", CLEAN.replaceAll("(?m)^\\| ?|(?<=\\S) ?\\|$(?<!\\| \\|)", "")),
                Named.of("no empty cells", CLEAN.replaceAll("\\|( \\|)+", "|")),
                Named.of("double spaced", CLEAN.replace("\n", "\n\n")),
                Named.of("a log line inside", CLEAN.replace("| m | tg32 |", "warning: hot\n| m | tg32 |")),
                Named.of(
                        "copied from a page",
                        CLEAN.replaceAll("(?m)^\\|:.*\n|^\\| |\\|$", "").replace('|', '\t')));
    }

    @ParameterizedTest
    @MethodSource("listPastedForms")
    void readsLikeTheCleanTable(String text) {
        ImportResult result = ImportResult.of(text);

        assertThat(result.getOnlySeries().points())
                .isEqualTo(ImportResult.of(CLEAN).getOnlySeries().points());
        assertThat(result.notices()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
    void decodesByByteOrderMark(String charset) {
        assertThat(ImportResult.of(("\ufeff" + CLEAN).getBytes(Charset.forName(charset)))
                        .series())
                .isEqualTo(ImportResult.of(CLEAN).series());
    }

    @Test
    void acceptsLatin1PlusMinus() {
        assertThat(ImportResult.of(CLEAN.getBytes(StandardCharsets.ISO_8859_1)).series())
                .isEqualTo(ImportResult.of(CLEAN).series());
    }

    @ParameterizedTest
    @ValueSource(strings = {"OOM", "40-45", "40 → 45", "-3", "NaN", "0.00", "~~40~~", "1e999", "4.0.1", "40 ms"})
    void skipsRowWithInvalidSpeedAndReportsLine(String cell) {
        ImportResult result = ImportResult.of(CLEAN.replace("40.00 ± 0.00", cell));

        assertThat(result.formatCurve(Metric.TG)).containsExactly("d0 n32 at 1000: 50.00 ± 0.50");
        assertThat(result.notices()).singleElement().asString().startsWith("run.txt: line 6: ");
    }

    @Test
    void skipsRowTruncatedByEndOfFile() {
        ImportResult result = ImportResult.of("| test | t/s |\n| tg32 | 50.25 |\n| tg32 @ d4000 | 4");

        assertThat(result.formatCurve(Metric.TG)).containsExactly("d0 n32 at 0: 50.25");
        assertThat(result.notices()).singleElement().asString().contains("line 3");
    }

    @Test
    void identifiesRepeatedTablesByHeadingOrNumber() {
        assertThat(ImportResult.of("## before\n" + CLEAN + "\n**after**\n" + CLEAN)
                        .getNames())
                .containsExactly("before", "after");
        assertThat(ImportResult.of(CLEAN + "\n" + CLEAN).getNames()).containsExactly("run (1)", "run (2)");
    }

    @Test
    void stripsDirectoriesFromNamesAndConditions() {
        ImportResult result = ImportResult.of(CLEAN.replace("| m |", "| /home/ann/a.gguf |") + "\n"
                + CLEAN.replace("| m |", "| C:\\Users\\ann\\b.gguf |"));

        assertThat(result.getNames()).containsExactly("a.gguf", "b.gguf");
        assertThat(result.series().toString()).doesNotContain("ann");
    }

    @Test
    void rejectsInputWithoutSpeedsWithCauseAndFormats() {
        assertThatThrownBy(() -> ImportResult.of(""))
                .isInstanceOf(UserException.class)
                .hasMessageContainingAll("run.txt", "empty", "llama-benchy");
        assertThatThrownBy(() -> ImportResult.of(LlamaBenchyImportTest.HEADER))
                .hasMessageContaining("line 1 has no rows");
        assertThatThrownBy(() -> Importer.read(Path.of("absent.md"), _ -> {}))
                .isInstanceOf(UserException.class)
                .hasMessageContaining("no such file");
    }

    static Stream<Named<String>> listInputsAboveLimits() {
        return Stream.of(
                Named.of("nesting", "[".repeat(100_000)),
                Named.of("nested objects", "{\"a\":".repeat(100)),
                Named.of("lines", "\n".repeat(Importer.MAX_LINES + 1)),
                Named.of("line length", "x".repeat(ImportDiagnostics.MAX_LINE_LENGTH + 1)),
                Named.of("size", " ".repeat((Importer.MAX_MIB << 20) + 1)),
                Named.of("columns", "| a ".repeat(TableColumns.MAX_COUNT + 1) + "|\n|-|-|\n"),
                Named.of(
                        "markdown cells",
                        CLEAN + ("|1".repeat(1000) + "|\n").repeat(ImportDiagnostics.MAX_VALUES / 1000)),
                Named.of(
                        "CSV cells",
                        "prompt_tokens,decode_tps\n"
                                + ("1,".repeat(1000) + "\n").repeat(ImportDiagnostics.MAX_VALUES / 1000)),
                Named.of("tokens of one JSON value", "{\"a\":[" + "1,".repeat(ImportDiagnostics.MAX_VALUES)),
                Named.of(
                        "tokens of all JSON values",
                        ("{\"a\":[" + "1,".repeat(ImportDiagnostics.MAX_VALUES / 2) + "]}\ntext\n").repeat(2)),
                Named.of(
                        "points",
                        IntStream.rangeClosed(0, SeriesMerger.MAX_POINTS)
                                .mapToObj(depth -> depth + ",50\n")
                                .collect(Collectors.joining("", "prompt_tokens,decode_tps\n", "999999,50\n"))),
                Named.of(
                        "server starts",
                        "srv load_model: loading model 'm'\n".repeat(ServerLogReader.MAX_SERVER_STARTS + 1)),
                Named.of("series", (CLEAN + "\n").repeat(SeriesMerger.MAX_SERIES + 1)));
    }

    @ParameterizedTest
    @MethodSource("listInputsAboveLimits")
    void rejectsInputAboveLimit(String text) {
        assertThatThrownBy(() -> ImportResult.of(text))
                .isInstanceOf(UserException.class)
                .hasMessageContaining("limit of");
    }
}
