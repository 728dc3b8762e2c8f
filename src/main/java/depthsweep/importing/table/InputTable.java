package depthsweep.importing.table;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The rows under one header in markdown, CSV or JSON, with the surrounding heading, footnotes and footer. */
public final class InputTable {
    public enum Syntax {
        MARKDOWN,
        DELIMITED,
        JSON
    }

    public final ImportDiagnostics diagnostics;
    public final Syntax syntax;
    public final TableColumns columns;
    /** The nearest heading above the table; empty if there is none. */
    public final String heading;

    public final int line;
    public final List<InputRow> rows = new ArrayList<>();
    /** The footnotes and list items between the table and its footer. */
    public final List<String> footnotes = new ArrayList<>();
    /** The footer's entries, such as {@code build}, or the properties of a JSON list's parent object. */
    public Map<String, String> metadata = new HashMap<>();

    private @Nullable Integer decimalCommaVotes;

    InputTable(ImportDiagnostics diagnostics, Syntax syntax, TableColumns columns, String heading, int line) {
        this.diagnostics = diagnostics;
        this.syntax = syntax;
        this.columns = columns;
        this.heading = heading;
        this.line = line;
        checkWidth();
        diagnostics.countValues(columns.getCount());
    }

    private void checkWidth() {
        diagnostics.checkLimit(columns.getCount(), TableColumns.MAX_COUNT, "columns in the table at line " + line);
    }

    /** Returns the column's index. Each object of a JSON list may add columns. */
    int findOrAddColumn(String name) {
        String key = TableColumns.toKey(name);
        if (!columns.has(key)) {
            columns.add(name);
            checkWidth();
        }
        return columns.find(key);
    }

    /** Ignores a row of empty cells, which is only a separator. */
    void addRow(int rowLine, List<String> cells) {
        if (!cells.stream().allMatch(String::isEmpty)) {
            rows.add(new InputRow(this, rowLine, cells));
        }
    }

    /** Passes each row to {@code reader}, and reports the rows for which it throws {@link RowParseException}. */
    public void readRows(Consumer<InputRow> reader) {
        for (InputRow row : rows) {
            try {
                reader.accept(row);
            } catch (RowParseException e) {
                diagnostics.skip(row.line(), String.valueOf(e.getMessage()));
            }
        }
    }

    /** Like {@link #readRows}, for formats whose rows must have a cell in every column. */
    public void readAlignedRows(Consumer<InputRow> reader) {
        readRows(row -> reader.accept(row.requireAligned()));
    }

    /** Disambiguates 1,234 and 1.234 by a majority vote of the table's unambiguous cells. */
    boolean usesDecimalComma() {
        if (decimalCommaVotes == null) {
            Stream<String> cells = rows.stream().flatMap(row -> row.cells().stream());
            decimalCommaVotes = cells.collect(Collectors.summingInt(NumberParser::getDecimalCommaVote));
        }
        return syntax != Syntax.JSON && decimalCommaVotes > 0;
    }
}
