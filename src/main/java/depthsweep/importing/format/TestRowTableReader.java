package depthsweep.importing.format;

import static java.util.Objects.requireNonNullElseGet;

import depthsweep.importing.table.InputRow;
import depthsweep.importing.table.InputTable;
import depthsweep.importing.table.NumberParser;
import depthsweep.importing.table.RowParseException;
import depthsweep.importing.table.TableColumns;
import depthsweep.importing.table.TestLabel;
import depthsweep.series.Metric;
import depthsweep.series.Summary;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.IntPredicate;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads a table with one row per test, from llama-bench, llama-benchy or depthsweep, possibly edited by hand. */
final class TestRowTableReader {
    private static final Map<String, Metric> BENCHY_COLUMNS = Map.of(
            "t/stotal", Metric.TG,
            "t/sreq", Metric.TG_PER_REQUEST,
            "peakt/s", Metric.PEAK,
            "peakt/sreq", Metric.PEAK_PER_REQUEST,
            "ttfrms", Metric.TTFR,
            "ttfr", Metric.TTFR,
            "estpptms", Metric.EST_PPT,
            "estppt", Metric.EST_PPT,
            "e2ettftms", Metric.E2E_TTFT,
            "e2ettft", Metric.E2E_TTFT);
    private static final Map<Metric, Metric> PREFILL_SPEEDS =
            Map.of(Metric.TG, Metric.PP, Metric.TG_PER_REQUEST, Metric.PP_PER_REQUEST);
    static final Pattern SPEED_UNIT = Pattern.compile("(?i)\\b" + NumberParser.SPEED_UNIT + "\\b");
    private static final Pattern COMPARISON = Pattern.compile("(?i)speed.?up|ratio|change|delta|diff|gain|[%Δ]");

    private final InputTable table;
    private final TableColumns columns;
    private final int testColumn;
    private final Map<String, @Nullable TestLabel> labelCache = new HashMap<>();
    /** A speed column maps to {@code TG}, and resolves to {@code PP} on a pp row. */
    private final Map<Integer, Metric> metricsByColumn = new TreeMap<>();

    private TestRowTableReader(InputTable table, int testColumn) {
        this.table = table;
        this.testColumn = testColumn;
        columns = table.columns;
        for (int i = 0; i < columns.getCount(); i++) {
            metricsByColumn.computeIfAbsent(i, this::findMetric);
        }
    }

    static List<SeriesDraft> read(InputTable table) {
        for (InputRow row : table.rows) {
            int labelColumn = TestLabel.findIndex(row.cells());
            if (labelColumn >= 0 && labelColumn < table.columns.getCount()) {
                int namedColumn = table.columns.find("test");
                return new TestRowTableReader(table, namedColumn >= 0 ? namedColumn : labelColumn).readDrafts();
            }
        }
        return List.of();
    }

    private @Nullable Metric findMetric(int column) {
        String key = columns.getKey(column);
        if (BENCHY_COLUMNS.containsKey(key) || isComparison(column) || key.startsWith("peak")) {
            return BENCHY_COLUMNS.get(key);
        }
        // The columns of runs that were merged side by side may have only the run names as headers.
        boolean isSpeed = SPEED_UNIT.matcher(columns.getName(column)).find()
                || (!columns.has("t/s", "t/stotal")
                        && column > testColumn
                        && table.rows.stream().anyMatch(row -> NumberParser.hasStdDev(row.getText(column))));
        return isSpeed ? Metric.TG : null;
    }

    private boolean isComparison(int column) {
        return COMPARISON.matcher(columns.getName(column)).find();
    }

    private List<SeriesDraft> readDrafts() {
        var runs = new RunGrouper(table);
        var settingsReader = new RowSettingsReader(findSettingColumns());
        List<Integer> speedColumns = columns.findAll(i -> metricsByColumn.get(i) == Metric.TG);
        table.readRows(rawRow -> {
            TestLabel label = requireNonNullElseGet(getLabel(rawRow), () -> TestLabel.of(rawRow.getText(testColumn)));
            InputRow row = alignCells(rawRow, label);
            Map<String, String> settings = settingsReader.read(row);
            if (speedColumns.size() < 2) {
                Map<Metric, Summary> metrics = new EnumMap<>(Metric.class);
                metricsByColumn.forEach((column, metric) -> {
                    Summary summary = row.parseSummary(column);
                    if (summary != null) {
                        metrics.put(resolveMetric(metric, label), summary);
                    }
                });
                runs.add(settings, new TestResultRow(row.line(), label, metrics));
                return;
            }
            for (int column : speedColumns) {
                Summary speed = row.parseSummary(column);
                if (speed != null) {
                    Map<String, String> columnSettings = new LinkedHashMap<>(settings);
                    columnSettings.put("", getRunName(column));
                    runs.add(columnSettings, TestResultRow.ofSpeed(row.line(), label, speed));
                }
            }
        });
        return createDrafts(runs);
    }

    private List<SeriesDraft> createDrafts(RunGrouper runs) {
        String tool = table.metadata.getOrDefault("tool", "");
        String prefillMethod = table.metadata.get("pp");
        boolean isBenchy = BENCHY_COLUMNS.keySet().stream().anyMatch(columns::has)
                || labelCache.values().stream()
                        .anyMatch(label -> label != null && (label.concurrency() > 0 || label.isContextLoad()));
        boolean isLlamaBench = columns.has("size", "params", "backend", "ngl", "typek", "typev")
                || (tool.isEmpty() && prefillMethod != null);
        if (isBenchy || (!isLlamaBench && !tool.isEmpty())) {
            // A comparison names llama-benchy under each table whose labels may differ from the actual sizes.
            boolean isNamed = table.metadata.containsKey("series");
            boolean isDepthsweep = tool.isEmpty() ? isNamed : tool.equals(SeriesDraft.DEPTHSWEEP);
            Boolean declaredCold = prefillMethod == null ? null : prefillMethod.startsWith("cold");
            List<SeriesDraft> drafts = runs.toBenchyDrafts(isDepthsweep, declaredCold);
            drafts.forEach(draft -> draft.notes.addAll(isNamed ? table.footnotes : List.of()));
            return drafts;
        }
        List<SeriesDraft> drafts = runs.toLlamaBenchDrafts("llama-bench");
        boolean isToolUnknown = !isLlamaBench && !table.metadata.containsKey("build");
        for (SeriesDraft draft : drafts) {
            if (isToolUnknown && draft.listPoints(Metric.PP).stream().anyMatch(point -> point.depth() > 0)) {
                draft.notes.add("This table has too few columns to identify its tool. Its pp is read as the speed at"
                        + " depth, as in llama-bench; llama-benchy's pp is usually for the whole prompt.");
            }
        }
        return drafts;
    }

    /** A setting column has at most as many distinct values as a test has rows; a comment or row number has more. */
    private List<Integer> findSettingColumns() {
        var rows = table.rows.stream().filter(row -> getLabel(row) != null).toList();
        Map<String, Integer> rowsPerTest = new HashMap<>();
        rows.forEach(row -> rowsPerTest.merge(row.getText(testColumn), 1, Integer::sum));
        int maxValues = rowsPerTest.values().stream().reduce(0, Math::max);
        IntPredicate isSetting = i -> Set.of("model", "typek", "typev").contains(columns.getKey(i))
                || rows.stream().map(row -> row.getText(i)).distinct().count() <= maxValues;
        return columns.findAll(
                i -> i != testColumn && !metricsByColumn.containsKey(i) && !isComparison(i) && isSetting.test(i));
    }

    private @Nullable TestLabel getLabel(InputRow row) {
        return labelCache.computeIfAbsent(row.getText(testColumn), TestLabel::parse);
    }

    private String getRunName(int column) {
        String name = SPEED_UNIT.matcher(columns.getName(column)).replaceAll("").strip();
        name = name.startsWith("(") && name.endsWith(")") ? name.substring(1, name.length() - 1) : name;
        boolean isRepeated = columns.find(columns.getKey(column)) != column;
        return name.isEmpty() || isRepeated ? (name + " column " + (column + 1)).strip() : name;
    }

    /** Pasting can drop empty cells. Moves the values back to the columns that this kind of row uses. */
    private InputRow alignCells(InputRow row, TestLabel label) {
        boolean isMisaligned = metricsByColumn.keySet().stream()
                .anyMatch(i -> !isColumnUsed(label, i) && !NumberParser.isMissing(row.getText(i)));
        if (!isMisaligned && row.cells().size() >= columns.getCount()) {
            return row.requireAligned();
        }
        List<Integer> targets = columns.findAll(i -> i > testColumn && isColumnUsed(label, i));
        List<String> values =
                new ArrayList<>(row.cells().subList(testColumn + 1, row.cells().size()));
        values.removeIf(String::isEmpty);
        if (values.size() != targets.size()) {
            throw new RowParseException("the row has " + values.size() + " values, but needs " + targets.size());
        }
        List<String> cells = new ArrayList<>(row.cells().subList(0, testColumn + 1));
        for (int i = testColumn + 1; i < columns.getCount(); i++) {
            cells.add(isColumnUsed(label, i) ? values.removeFirst() : "");
        }
        return new InputRow(table, row.line(), cells);
    }

    private boolean isColumnUsed(TestLabel label, int column) {
        Metric metric = metricsByColumn.get(column);
        return metric == null || resolveMetric(metric, label).isPrefill() == label.isPrefill();
    }

    /** pp and tg rows share the speed columns. */
    private static Metric resolveMetric(Metric metric, TestLabel label) {
        return label.isPrefill() ? PREFILL_SPEEDS.getOrDefault(metric, metric) : metric;
    }
}
