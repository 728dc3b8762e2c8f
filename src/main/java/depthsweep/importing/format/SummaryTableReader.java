package depthsweep.importing.format;

import static java.util.Objects.requireNonNullElse;

import depthsweep.importing.table.InputTable;
import depthsweep.importing.table.NumberParser;
import depthsweep.importing.table.TableColumns;
import depthsweep.importing.table.TestLabel;
import depthsweep.importing.table.TestLabel.Kind;
import depthsweep.series.Metric;
import depthsweep.series.Summary;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads a summary table, whose columns are tests ({@code pp512 (t/s)}) or whose rows are depths. */
final class SummaryTableReader {
    private static final String[] DEPTH_KEYS = {"depth", "context", "ctx", "ndepth", "contextdepth", "depthtokens"};
    private static final Pattern UNIT = Pattern.compile("(?i)[(,]? ?\\b" + NumberParser.SPEED_UNIT + "\\b\\)?");
    private static final Pattern TEST = Pattern.compile(
            "(?i)(?<![^ (])(?:(?<cold>cold[ _])?(?<pp>pp|prefill)|tg|decode|generation)(?<tokens>\\d{1,8})?(?![^ ),:])");
    private static final Pattern NON_SPEED =
            Pattern.compile("(?i)\\b(?:ratio|speed.?up|change|delta|diff|gain|vs|kept|ms|time|tokens)\\b|[%Δ÷]");

    /** {@code depth} is from the column's label, and applies if the table has no depth column. */
    private record SpeedColumn(int index, String series, Metric metric, int tokens, int depth) {}

    private SummaryTableReader() {}

    static boolean canRead(TableColumns columns) {
        return columns.getCount() > 1 && !findSpeedColumns(columns).isEmpty();
    }

    private static List<SpeedColumn> findSpeedColumns(TableColumns columns) {
        boolean hasDepth = columns.has(DEPTH_KEYS);
        List<SpeedColumn> speedColumns = new ArrayList<>();
        for (int i : columns.findByKey(key -> hasDepth || key.startsWith("pp") || key.startsWith("tg"))) {
            String name = UNIT.matcher(columns.getName(i)).replaceAll("").strip();
            TestLabel label = TestLabel.parse(name);
            Matcher test = TEST.matcher(name);
            if (label != null && (label.kind() == Kind.PP || label.kind() == Kind.TG)) {
                Metric metric = label.isPrefill() ? Metric.PP : Metric.TG;
                speedColumns.add(new SpeedColumn(i, "", metric, label.tokens(), label.depth()));
            } else if (hasDepth && test.find() && !NON_SPEED.matcher(name).find()) {
                Metric prefillMetric = test.group("cold") == null ? Metric.PP : Metric.COLD_PP;
                Metric metric = test.group("pp") == null ? Metric.TG : prefillMetric;
                String series = (name.substring(0, test.start()) + name.substring(test.end())).strip();
                speedColumns.add(new SpeedColumn(i, series, metric, TestLabel.parseGroup(test, "tokens"), 0));
            }
        }
        return speedColumns;
    }

    static List<SeriesDraft> read(InputTable table) {
        List<SpeedColumn> speedColumns = findSpeedColumns(table.columns);
        int depthColumn = table.columns.find(DEPTH_KEYS);
        int firstSpeedColumn = speedColumns.getFirst().index();
        var settingsReader =
                new RowSettingsReader(table.columns.findAll(i -> i < firstSpeedColumn && i != depthColumn));
        Map<Map<String, String>, SeriesDraft> drafts = new LinkedHashMap<>();
        table.readAlignedRows(row -> {
            Integer rowDepth = depthColumn < 0 ? null : row.parseCount(DEPTH_KEYS);
            // Parse every cell first, so that an invalid one skips the whole row.
            Map<SpeedColumn, Summary> speeds = new LinkedHashMap<>();
            speedColumns.forEach(column -> speeds.computeIfAbsent(column, _ -> row.parseSummary(column.index())));
            speeds.values().removeIf(speed -> speed.mean() == 0);
            speeds.forEach((column, speed) -> {
                Map<String, String> settings = new LinkedHashMap<>(settingsReader.read(row));
                settings.put("", column.series());
                SeriesDraft draft = drafts.computeIfAbsent(settings, _ -> new SeriesDraft("summary", table, settings));
                draft.isSummary = true;
                int depth = requireNonNullElse(rowDepth, column.depth());
                int context = depth + (column.metric() == Metric.COLD_PP ? column.tokens() : 0);
                draft.add(column.metric(), depth, column.tokens(), 1, context, speed);
                if (depth > 0) {
                    draft.notes.add("Read from a summary table, which does not state the measurement method.");
                }
            });
        });
        return List.copyOf(drafts.values());
    }
}
