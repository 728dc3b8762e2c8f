package depthsweep.importing.format;

import depthsweep.common.NumberFormats;
import depthsweep.importing.table.InputRow;
import depthsweep.importing.table.InputTable;
import depthsweep.importing.table.NumberParser;
import depthsweep.importing.table.RowParseException;
import depthsweep.importing.table.TableColumns;
import depthsweep.importing.table.TestLabel;
import depthsweep.series.Metric;
import depthsweep.series.Point;
import depthsweep.series.Summary;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/**
 * Reads the side-by-side table of a depthsweep comparison, for inputs that lack the full tables. A section row names
 * the metric, and each row below it is one curve. Values and depths are rounded.
 */
public final class ComparisonTableReader {
    private static final Map<String, Metric> SECTION_METRICS =
            Map.of("tgt/s", Metric.TG, "ppt/s", Metric.PP, "coldppt/s", Metric.COLD_PP);
    private static final Pattern DEPTH_HEADER = Pattern.compile("(\\d{1,6}(?:\\.\\d)?)(K?)");
    private static final Pattern CURVE_LABEL =
            Pattern.compile("(.+?)(?: (?:pp|tg)(?<tokens>\\d{1,8}))?(?: c(?<clients>[1-9]\\d{0,5}))?");
    private static final int MAX_LABEL_LENGTH = 200;

    private final Map<String, SeriesDraft> drafts = new LinkedHashMap<>();
    private boolean hasReportedFidelity;
    /** Null in a section whose metric is not a speed. */
    private @Nullable Metric sectionMetric;

    static boolean canRead(TableColumns columns) {
        return columns.getCount() > 1
                && columns.find("atdepth", "atcontext") == 0
                && DEPTH_HEADER.matcher(columns.getName(1)).matches();
    }

    static List<SeriesDraft> read(InputTable table) {
        var reader = new ComparisonTableReader();
        table.readAlignedRows(row -> reader.readRow(table, row));
        return List.copyOf(reader.drafts.values());
    }

    /** Returns true if {@code label}, which may be abbreviated with an ellipsis, identifies {@code series}. */
    public static boolean matchesSeries(String label, String series) {
        String[] ends = label.split("…", 2);
        Matcher curve = CURVE_LABEL.matcher(series);
        return label.equals(series)
                || (ends.length == 2 && series.startsWith(ends[0]) && series.endsWith(ends[1]))
                || (series.length() <= MAX_LABEL_LENGTH && curve.matches() && label.equals(curve.group(1)));
    }

    private void readRow(InputTable table, InputRow row) {
        if (row.cells().stream().skip(1).allMatch(String::isEmpty)) {
            sectionMetric = SECTION_METRICS.get(TableColumns.toKey(row.getText(0)));
            if (sectionMetric == null && !hasReportedFidelity) {
                hasReportedFidelity = true;
                String message = "only speeds are read from markdown. For fidelity, compare the sweep directory.";
                table.diagnostics.report(row.line(), message);
            }
        } else if (sectionMetric != null) {
            readCurve(table, row, sectionMetric);
        }
    }

    private void readCurve(InputTable table, InputRow row, Metric metric) {
        Matcher curve = CURVE_LABEL.matcher(row.getText(0));
        if (row.getText(0).length() > MAX_LABEL_LENGTH || !curve.matches()) {
            throw RowParseException.forValue(row.getText(0), "a series name");
        }
        int tokens = TestLabel.parseGroup(curve, "tokens");
        int concurrency = Math.max(1, TestLabel.parseGroup(curve, "clients"));
        var draft =
                drafts.computeIfAbsent(curve.group(1), name -> new SeriesDraft(SeriesDraft.DEPTHSWEEP, table, name));
        draft.isSummary = true;
        draft.notes.add(
                "Read from a comparison's summary table, which has rounded values and depths, and no probe size.");
        for (int column = 1; column < table.columns.getCount(); column++) {
            Matcher header = DEPTH_HEADER.matcher(table.columns.getName(column));
            // A ratio may follow the value. A value prefixed with ≈ is interpolated, not measured.
            String cell = StringUtils.substringBefore(row.getText(column), " (");
            boolean isMeasured = header.matches() && !cell.startsWith("≈");
            Summary summary = isMeasured ? NumberParser.parseSummary(cell.replace("†", ""), () -> false) : null;
            if (summary != null) {
                int unit = header.group(2).isEmpty() ? 1 : NumberFormats.K;
                int depth = (int) Math.round(Double.parseDouble(header.group(1)) * unit);
                draft.add(new Point(metric, depth, tokens, concurrency, depth, summary, cell.endsWith("†")));
            }
        }
    }
}
