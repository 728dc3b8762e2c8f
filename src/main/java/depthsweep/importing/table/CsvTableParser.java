package depthsweep.importing.table;

import static depthsweep.importing.table.ImportDiagnostics.MAX_LINE_LENGTH;

import java.util.List;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.ObjectReader;
import tools.jackson.dataformat.csv.CsvMapper;
import tools.jackson.dataformat.csv.CsvSchema;

/** Parses comma-, semicolon- or tab-separated records at any position in a text. */
final class CsvTableParser {
    private static final List<Character> DELIMITERS = List.of(',', ';', '\t');
    private static final int MAX_RECORD_LINES = 20;
    /** Spreadsheet-safe CSV has an apostrophe before a cell that starts like a formula. */
    private static final Pattern FORMULA_ESCAPE = Pattern.compile("^'(?=\\s*+[-=+@])");

    private CsvTableParser() {}

    /** Initialized lazily, so that reading markdown does not load Jackson. */
    private static final class ReaderHolder {
        static final ObjectReader CELLS = new CsvMapper().readerFor(String[].class);
    }

    /** Returns the delimiter that makes {@code line} the header of a known format, or 0. */
    static char detectHeaderDelimiter(String line, Predicate<TableColumns> isKnownHeader) {
        for (char delimiter : DELIMITERS) {
            if (line.indexOf(delimiter) >= 0) {
                // Keys ignore quotes, so a plain split suffices, and is much faster on a long log.
                List<String> names = List.of(line.split(String.valueOf(delimiter), TableColumns.MAX_COUNT + 1));
                if (names.stream().map(CsvTableParser::unescapeCell).noneMatch(NumberParser::isNumber)
                        && isKnownHeader.test(new TableColumns(names))) {
                    return delimiter;
                }
            }
        }
        return 0;
    }

    /** Returns an empty list if a quote is unclosed. */
    static List<String> parseCells(String record, char delimiter) {
        try {
            CsvSchema schema = CsvSchema.emptySchema().withColumnSeparator(delimiter);
            String[] cells = ReaderHolder.CELLS.with(schema).readValue(record);
            return Stream.of(cells).map(CsvTableParser::unescapeCell).toList();
        } catch (JacksonException _) {
            return List.of();
        }
    }

    private static String unescapeCell(String cell) {
        String text = cell.strip();
        // A space after the delimiter hides the quotes from the parser.
        boolean isQuoted = text.length() > 1 && text.startsWith("\"") && text.endsWith("\"");
        String unquoted = isQuoted ? text.substring(1, text.length() - 1) : text;
        return FORMULA_ESCAPE.matcher(unquoted).replaceFirst("");
    }

    /** Adds the record that starts at {@code index}, and returns the index of its last line. */
    static int addRecord(InputTable table, List<String> lines, int index, char delimiter) {
        int lastIndex = findRecordEnd(lines, index);
        List<String> cells = parseCells(String.join("\n", lines.subList(index, lastIndex + 1)), delimiter);
        if (lastIndex > index && cells.size() != table.columns.getCount()) {
            lastIndex = index;
            cells = parseCells(lines.get(index), delimiter);
        }
        table.diagnostics.countValues(cells.size());
        if (cells.isEmpty()) {
            table.diagnostics.skip(index + 1, "the row has an unclosed quote");
        }
        table.addRow(index + 1, cells);
        return lastIndex;
    }

    /** Returns the index of the line that closes the record's quotes, or {@code index} if no nearby line does. */
    private static int findRecordEnd(List<String> lines, int index) {
        int quoteCount = 0;
        long length = 0;
        for (int i = index; i < Math.min(lines.size(), index + MAX_RECORD_LINES); i++) {
            length += lines.get(i).length();
            quoteCount += StringUtils.countMatches(lines.get(i), '"');
            if (length > MAX_LINE_LENGTH || quoteCount % 2 == 0) {
                return length > MAX_LINE_LENGTH ? index : i;
            }
        }
        return index;
    }
}
