package depthsweep.importing.table;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import depthsweep.common.UserException;
import depthsweep.importing.ImportResult;
import depthsweep.importing.LlamaBenchyImportTest;
import depthsweep.series.Series;
import depthsweep.series.Summary;
import java.util.List;
import java.util.Locale;
import java.util.SplittableRandom;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.RepetitionInfo;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NumberParserTest {
    @RepeatedTest(200)
    void parsesNumbersOfAnyLocale(RepetitionInfo repetition) {
        var random = new SplittableRandom(repetition.getCurrentRepetition());
        int hundredths = random.nextInt((int) Math.pow(10, random.nextInt(1, 9)));
        for (Locale locale : List.of(Locale.US, Locale.GERMANY, Locale.FRANCE, Locale.of("de", "CH"))) {
            Summary summary = requireNonNull(NumberParser.parseSummary(
                    String.format(locale, "%,.2f ± %.2f", hundredths / 100.0, 1.5), () -> false));

            assertThat(summary).isEqualTo(new Summary(hundredths / 100.0, 1.5, List.of()));
        }
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {"1,234|false|1234", "1,234|true|1.234", "1.234|false|1.234", "1.234|true|1234", "0,125|false|0.125"
            })
    void resolvesAmbiguousSeparatorByTableConvention(String text, boolean decimalComma, double expected) {
        assertThat(requireNonNull(NumberParser.parseSummary(text, () -> decimalComma))
                        .mean())
                .isEqualTo(expected);
    }

    /** Any corruption must produce series or a user error, never another exception. */
    @RepeatedTest(300)
    void readsOrRejectsCorruptedTable(RepetitionInfo repetition) {
        var random = new SplittableRandom(repetition.getCurrentRepetition());
        int start = random.nextInt(401);
        int length = random.nextInt(61);
        int character = random.nextInt(9, 127);
        String table = LlamaBenchyImportTest.HEADER + LlamaBenchyImportTest.COLD_ROWS;
        String corrupted = new StringBuilder(table)
                .replace(start, start + length, Character.toString(character))
                .toString();
        try {
            assertThat(ImportResult.of(corrupted).series())
                    .flatMap(Series::points)
                    .allMatch(point -> Double.isFinite(point.context()));
        } catch (UserException e) {
            assertThat(e).hasMessageContaining("run.txt");
        }
    }
}
