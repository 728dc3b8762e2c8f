package depthsweep.importing.table;

import static depthsweep.importing.table.ImportDiagnostics.MAX_LINE_LENGTH;

import depthsweep.importing.table.InputTable.Syntax;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.Strings;
import org.jspecify.annotations.Nullable;

/** Finds the tables in arbitrary text, with their headings and footers. */
public final class TableFinder {
    private static final int MAX_TABLES = 10_000;
    private static final Pattern JSON_START = Pattern.compile("\\[?\\s*+\\{\\s*+(?:\"|$)|\\[$|\\[{2,}+");
    private static final Pattern TOOL = Pattern.compile("(llama-benchy|depthsweep) \\(([^()]{1,80})\\)");
    private static final Pattern FOOTNOTE = Pattern.compile("(?:\\[\\d{1,3}]|-) (.+)");

    private final List<String> lines;
    private final ImportDiagnostics diagnostics;
    private final Predicate<TableColumns> isKnownHeader;
    private final List<InputTable> tables = new ArrayList<>();
    private String heading = "";
    private char delimiter;
    private int lastRowIndex = -1;
    /** The latest table. Later rows may continue it, since log lines and blank lines often interrupt a pasted table. */
    private @Nullable InputTable current;
    /** False after a new section heading, whose footer does not belong to {@link #current}. */
    private boolean inSameSection;
    /** True in a list with its own lead-in line, whose items are not footnotes of the table. */
    private boolean inOtherList;

    private TableFinder(List<String> lines, ImportDiagnostics diagnostics, Predicate<TableColumns> isKnownHeader) {
        this.lines = lines;
        this.diagnostics = diagnostics;
        this.isKnownHeader = isKnownHeader;
    }

    public static List<InputTable> findTables(
            List<String> lines, ImportDiagnostics diagnostics, Predicate<TableColumns> isKnownHeader) {
        if (lines.stream().anyMatch(line -> line.length() > MAX_LINE_LENGTH && !isJsonStart(line))) {
            throw diagnostics.createLimitError(MAX_LINE_LENGTH + " characters in a line that is not JSON");
        }
        var finder = new TableFinder(lines, diagnostics, isKnownHeader);
        for (int index = 0; index < lines.size(); ) {
            index = finder.scan(index);
        }
        return finder.tables;
    }

    private static boolean isJsonStart(String line) {
        return Strings.CS.startsWithAny(line, "[", "{")
                && JSON_START.matcher(line).lookingAt();
    }

    /** Returns the index of the first unread line. */
    private int scan(int index) {
        String line = lines.get(index).strip();
        if (isJsonStart(line)) {
            IntFunction<InputTable> tableFactory = start -> startTable(Syntax.JSON, new TableColumns(List.of()), start);
            return new JsonTableParser(lines, index, tableFactory).parse(diagnostics, lines.size());
        }
        // A server's request log lines contain pipes and commas, and are most of a long log.
        if (line.isEmpty() || parseFooter(line) || (!line.startsWith("|") && line.contains(" | task "))) {
            return index + 1;
        }
        boolean mayBeMarkdown = line.startsWith("|") || (line.contains("|") && !isDelimitedRow(line, index));
        if (mayBeMarkdown && (MarkdownParser.isDelimiterRow(line) || parseMarkdownRow(line, index))) {
            lastRowIndex = index;
            return index + 1;
        }
        char headerDelimiter = CsvTableParser.detectHeaderDelimiter(line, isKnownHeader);
        if (headerDelimiter != 0) {
            delimiter = headerDelimiter;
            List<String> names = CsvTableParser.parseCells(lines.get(index), delimiter);
            startTable(Syntax.DELIMITED, new TableColumns(names), index + 1);
            lastRowIndex = index;
        } else if (current != null && isDelimitedRow(lines.get(index), index)) {
            lastRowIndex = CsvTableParser.addRecord(current, lines, index, delimiter);
            return lastRowIndex + 1;
        } else {
            parseProse(line, index);
        }
        return index + 1;
    }

    private InputTable startTable(Syntax syntax, TableColumns columns, int line) {
        current = new InputTable(diagnostics, syntax, columns, heading, line);
        tables.add(current);
        diagnostics.checkLimit(tables.size(), MAX_TABLES, "tables");
        inSameSection = true;
        inOtherList = false;
        return current;
    }

    private boolean parseFooter(String line) {
        Matcher tool = TOOL.matcher(line);
        boolean isToolLine = tool.matches();
        boolean isFooter = isToolLine || Strings.CS.startsWithAny(line, "date: ", "build: ", "series: ");
        if (isFooter && current != null && inSameSection) {
            for (String entry : isToolLine ? List.of("tool: " + tool.group(1)) : MarkdownParser.parseCells(line)) {
                String[] parts = entry.split(": ", 2);
                current.metadata.putIfAbsent(parts[0], parts[parts.length - 1]);
            }
            inSameSection = isToolLine;
        }
        return isFooter;
    }

    private void parseProse(String line, int index) {
        String title = MarkdownParser.parseHeading(line);
        Matcher footnote = FOOTNOTE.matcher(line);
        if (title != null) {
            // A lead-in such as "Results:" may introduce a list instead of a table.
            boolean isLeadIn = line.endsWith(":") && !line.startsWith("#");
            Stream<String> nextLines = Stream.of(getLine(index + 1), getLine(index + 2));
            inOtherList = isLeadIn && nextLines.anyMatch(next -> next.startsWith("- "));
            heading = inOtherList ? heading : title;
            inSameSection &= inOtherList;
        } else if (current != null && inSameSection && !inOtherList && footnote.matches()) {
            current.footnotes.add(MarkdownParser.toPlainText(footnote.group(1)));
        }
    }

    private String getLine(int index) {
        return index < lines.size() ? lines.get(index) : "";
    }

    /** A line adjacent to the last row needs one delimiter; a later line needs as many as the header. */
    private boolean isDelimitedRow(String line, int index) {
        if (current == null || current.syntax != Syntax.DELIMITED) {
            return false;
        }
        int minCount = lastRowIndex == index - 1 ? 1 : current.columns.getCount() - 1;
        return StringUtils.countMatches(line, delimiter) >= minCount;
    }

    /** Returns false if the line is not part of a table. */
    private boolean parseMarkdownRow(String line, int index) {
        List<String> cells = MarkdownParser.parseCells(line);
        diagnostics.countValues(cells.size());
        String nextLine = getLine(index + 1);
        boolean hasDelimiterRow = MarkdownParser.isDelimiterRow(nextLine);
        boolean hasNumber = cells.stream().anyMatch(NumberParser::isNumber);
        boolean isHeader = hasNumber
                ? hasDelimiterRow && TestLabel.findIndex(cells) < 0
                : hasDelimiterRow || isKnownHeader.test(new TableColumns(cells));
        if (isHeader) {
            // Text after a header's closing pipe is a comment; the delimiter row gives the column count.
            int width = (hasDelimiterRow ? MarkdownParser.parseCells(nextLine.strip()) : cells).size();
            List<String> names = !line.endsWith("|") && width == cells.size() - 1 ? cells.subList(0, width) : cells;
            startTable(Syntax.MARKDOWN, new TableColumns(names), index + 1);
            return true;
        }
        InputTable table = findTableForRow(cells, line, index);
        boolean mayBeTruncated = index == lines.size() - 1 && !line.endsWith("|");
        if (table != null && mayBeTruncated && getLine(table.line - 1).strip().endsWith("|")) {
            diagnostics.skip(index + 1, "the row is truncated by the end of the file");
        } else if (table != null) {
            table.addRow(index + 1, cells);
        } else if (hasNumber && TestLabel.findIndex(cells) >= 0) {
            diagnostics.skip(index + 1, "the row has no header that identifies its columns");
        }
        return table != null;
    }

    /** Returns the table that the row adjoins or matches, or else a new table with an inferred header. */
    private @Nullable InputTable findTableForRow(List<String> cells, String line, int index) {
        if (current != null && current.syntax == Syntax.MARKDOWN) {
            int width = current.columns.getCount();
            boolean isAdjacent = lastRowIndex == index - 1;
            if (isAdjacent && (line.startsWith("|") || cells.size() == width || TestLabel.findIndex(cells) >= 0)) {
                return current;
            }
            int labelIndex = TestLabel.findIndex(cells);
            boolean matchesColumns = labelIndex >= 0
                    ? labelIndex == current.columns.find("test") && cells.size() <= width
                    : cells.size() == width && cells.stream().allMatch(NumberParser::isNumber);
            if (matchesColumns) {
                return inSameSection ? current : startTable(Syntax.MARKDOWN, current.columns, index + 1);
            }
        }
        List<String> names = HeaderInferrer.inferNames(lines, index);
        return names.isEmpty() ? null : startTable(Syntax.MARKDOWN, new TableColumns(names), index + 1);
    }
}
