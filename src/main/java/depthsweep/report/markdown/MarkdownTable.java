package depthsweep.report.markdown;

import java.util.ArrayList;
import java.util.List;
import org.apache.commons.lang3.StringUtils;

/** A markdown table with footnotes, padded to be readable in a terminal. All text must already be escaped. */
final class MarkdownTable {
    private final List<List<String>> rows = new ArrayList<>();
    private final List<String> footnotes = new ArrayList<>();
    private final int[] widths;

    MarkdownTable(List<String> headings) {
        widths = new int[headings.size()];
        addRow(headings);
    }

    /** Missing trailing cells are empty. */
    void addRow(List<String> cells) {
        rows.add(cells);
        for (int column = 0; column < cells.size(); column++) {
            widths[column] = Math.max(widths[column], cells.get(column).length());
        }
    }

    /** Returns the mark that refers to the footnote. */
    String addFootnote(String text) {
        String mark = "[" + (footnotes.size() + 1) + "]";
        footnotes.add(mark + " " + text);
        return mark;
    }

    /** The first column is left-aligned, the others right-aligned. */
    String render() {
        var text = new StringBuilder();
        appendRow(rows.getFirst(), text);
        text.append("|:").repeat('-', widths[0] + 1);
        for (int column = 1; column < widths.length; column++) {
            text.append('|').repeat('-', widths[column] + 1).append(':');
        }
        text.append("|\n");
        rows.stream().skip(1).forEach(row -> appendRow(row, text));
        footnotes.forEach(footnote -> text.append('\n').append(footnote).append('\n'));
        return text.toString();
    }

    private void appendRow(List<String> row, StringBuilder text) {
        text.append("| ").append(StringUtils.rightPad(row.getFirst(), widths[0]));
        for (int column = 1; column < widths.length; column++) {
            text.append(" | ").append(StringUtils.leftPad(column < row.size() ? row.get(column) : "", widths[column]));
        }
        text.append(" |\n");
    }
}
