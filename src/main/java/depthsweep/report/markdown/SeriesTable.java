package depthsweep.report.markdown;

import static depthsweep.report.markdown.MarkdownEscaper.escape;
import static depthsweep.report.text.ValueFormatter.formatSampling;
import static java.util.Comparator.comparingInt;
import static java.util.Objects.requireNonNullElse;

import depthsweep.analysis.Downsampler;
import depthsweep.metrics.ResultCell;
import depthsweep.report.BenchyRow;
import depthsweep.series.Metric;
import depthsweep.series.Point;
import depthsweep.series.RunConditions;
import depthsweep.series.Series;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/** Renders any series as a table that {@code compare} parses back with the same contexts. */
final class SeriesTable {

    private SeriesTable() {}

    /** Keeps at most {@code maxDepths} evenly spaced depths. */
    static String render(Series series, int maxDepths) {
        RunConditions conditions = series.conditions();
        String model = requireNonNullElse(conditions.model(), "");
        var cells = new SeriesCellBuilder(series);
        String table = cells.hasSeparateTests()
                ? renderBenchLayout(model, series, maxDepths)
                : renderBenchyLayout(model, cells.buildCells(), maxDepths);
        // Only llama-benchy's labels are inexact. Its name makes the importer derive the actual sizes from the metrics.
        String toolLine = cells.hasInexactLabels() ? "llama-benchy (values as printed)\n" : "";
        MetadataFooter footer = new MetadataFooter()
                .add("series", series.name())
                .add("pp", cells.isCold() ? "cold" : "at depth")
                .add("server", conditions.build())
                .add("kv", conditions.kvType())
                .add("context", conditions.context())
                .add("hardware", conditions.hardware())
                .add("sampling", formatSampling(conditions));
        return table + "\n" + toolLine + footer.finish(conditions);
    }

    /** llama-benchy's layout, in which generation follows the prompt of the previous row. */
    private static String renderBenchyLayout(String model, List<ResultCell> cells, int maxDepths) {
        List<ResultCell> selected = selectDepths(cells, cell -> (int) cell.promptTokens(), maxDepths);
        List<BenchyRow> rows = new ArrayList<>(BenchyRow.listRows(selected));
        // A cell that has only prefill metrics needs no tg row.
        rows.removeIf(
                row -> !row.prefill() && row.cell().metrics().keySet().stream().allMatch(Metric::isPrefill));
        return BenchyTable.render(model, rows);
    }

    /** llama-bench's layout, in which each test starts at its own depth. */
    private static String renderBenchLayout(String model, Series series, int maxDepths) {
        List<Point> points = Stream.of(Metric.COLD_PP, Metric.PP, Metric.TG)
                .flatMap(metric -> series.getPoints(metric).stream())
                .sorted(comparingInt(SeriesTable::getStartDepth))
                .toList();
        var table = new MarkdownTable(List.of("model", "test", "t/s"));
        for (Point point : selectDepths(points, SeriesTable::getStartDepth, maxDepths)) {
            table.addRow(List.of(escape(model), formatTestLabel(point), BenchyTable.formatSummary(point.getSummary())));
        }
        return table.render();
    }

    private static int getStartDepth(Point point) {
        return point.metric() == Metric.COLD_PP ? 0 : (int) point.context();
    }

    private static String formatTestLabel(Point point) {
        int size = point.metric() == Metric.COLD_PP ? (int) point.context() : point.probeSize();
        int depth = getStartDepth(point);
        return point.metric().formatTestName(size) + (depth > 0 ? " @ d" + depth : "");
    }

    private static <T> List<T> selectDepths(List<T> rows, Function<T, Integer> depthOf, int maxDepths) {
        List<Integer> depths = rows.stream().map(depthOf).distinct().sorted().toList();
        Set<Integer> selected = Set.copyOf(Downsampler.selectEvenly(depths, maxDepths));
        return rows.stream()
                .filter(row -> selected.contains(depthOf.apply(row)))
                .toList();
    }
}
