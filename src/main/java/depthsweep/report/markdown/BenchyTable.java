package depthsweep.report.markdown;

import static depthsweep.common.NumberFormats.formatFixed;
import static depthsweep.report.markdown.MarkdownEscaper.escape;

import depthsweep.report.BenchyRow;
import depthsweep.report.BenchyRow.Column;
import depthsweep.report.text.NoteFormatter;
import depthsweep.series.CellWarning;
import depthsweep.series.Summary;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** llama-benchy's markdown table. Warnings are numbered footnotes, so that a pasted table keeps them. */
final class BenchyTable {
    private BenchyTable() {}

    static String render(String model, List<BenchyRow> rows) {
        boolean concurrent = !rows.isEmpty() && rows.getFirst().concurrent();
        List<Column> columns = new ArrayList<>(BenchyRow.COLUMNS);
        columns.removeIf(column -> !concurrent && column.getAnyField().metric.isPerRequest());
        List<String> headings = new ArrayList<>(List.of("model", "test"));
        columns.forEach(column -> headings.add(column.heading()));
        headings.replaceAll(heading -> concurrent && heading.equals("t/s") ? "t/s (total)" : heading);
        var table = new MarkdownTable(headings);
        String name = escape(model);
        Map<CellWarning, String> marks = new HashMap<>();
        for (BenchyRow row : rows) {
            var test = new StringJoiner(" ").add(row.formatLabel());
            for (CellWarning warning : row.getWarnings()) {
                test.add(marks.computeIfAbsent(warning, _ -> table.addFootnote(escape(NoteFormatter.format(warning)))));
            }
            List<String> cells = new ArrayList<>(List.of(name, test.toString()));
            columns.forEach(column -> cells.add(formatSummary(row.getSummary(column))));
            table.addRow(cells);
        }
        return table.render();
    }

    static String formatSummary(@Nullable Summary summary) {
        if (summary == null) {
            return "";
        }
        return formatFixed(summary.mean(), 2)
                + (summary.stdDev() == null ? "" : " ± " + formatFixed(summary.stdDev(), 2));
    }
}
