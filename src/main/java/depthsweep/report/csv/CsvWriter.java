package depthsweep.report.csv;

import java.math.BigDecimal;
import java.util.List;
import java.util.stream.Stream;
import org.apache.commons.io.output.StringBuilderWriter;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;
import tools.jackson.dataformat.csv.CsvMapper;
import tools.jackson.dataformat.csv.CsvSchema;
import tools.jackson.dataformat.csv.CsvWriteFeature;

/** Writes CSV with CRLF line endings. Nulls are empty, and text that a spreadsheet would evaluate is escaped. */
final class CsvWriter {
    private CsvWriter() {}

    static String render(List<String> headings, Stream<? extends List<? extends @Nullable Object>> rows) {
        var text = new StringBuilderWriter();
        try (JsonGenerator csv = CsvMapper.shared()
                .writer(CsvSchema.emptySchema().withLineSeparator("\r\n"))
                .with(CsvWriteFeature.STRICT_CHECK_FOR_QUOTING)
                .createGenerator(text)) {
            writeRow(headings, csv);
            rows.forEach(row -> writeRow(row, csv));
        }
        return text.toString();
    }

    private static void writeRow(List<? extends @Nullable Object> row, JsonGenerator csv) {
        csv.writeStartArray();
        for (Object value : row) {
            switch (value) {
                case null -> csv.writeString("");
                case Double number -> csv.writeNumber(formatWithoutExponent(number));
                case Number number -> csv.writeNumber(number.longValue());
                // Python's spelling, for compatibility with existing consumers of these files.
                case Boolean flag -> csv.writeString(flag ? "True" : "False");
                default -> csv.writeString(escapeFormula(value.toString()));
            }
        }
        csv.writeEndArray();
    }

    private static String formatWithoutExponent(double number) {
        String text = Double.toString(number);
        return text.indexOf('E') < 0 ? text : new BigDecimal(text).toPlainString();
    }

    private static String escapeFormula(String text) {
        String line = text.replace('\r', ' ').replace('\n', ' ').strip();
        return !line.isEmpty() && "=+-@".indexOf(line.charAt(0)) >= 0 ? "'" + line : line;
    }
}
