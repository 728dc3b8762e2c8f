package depthsweep.report.markdown;

import static depthsweep.report.markdown.MarkdownEscaper.escape;
import static depthsweep.report.text.ValueFormatter.formatAxis;
import static depthsweep.report.text.ValueFormatter.formatLabel;
import static depthsweep.report.text.ValueFormatter.formatNumber;
import static depthsweep.report.text.ValueFormatter.formatTokens;
import static depthsweep.report.text.ValueFormatter.shortenText;
import static java.util.stream.Collectors.joining;

import depthsweep.analysis.Comparison;
import depthsweep.analysis.Curve;
import depthsweep.analysis.Curve.InterpolatedValue;
import depthsweep.analysis.XAxisMode;
import depthsweep.chart.PanelBuilder;
import depthsweep.common.NumberFormats;
import depthsweep.report.text.ValueFormatter;
import depthsweep.series.Metric;
import depthsweep.series.Point;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Gatherers;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The main panel as a Mermaid chart, which GitHub renders inline. Mermaid has no legend, so one follows as text. */
record MermaidChart(String title, XAxisMode axis) {
    /** The colors that have a square emoji and are visible on both light and dark backgrounds. */
    private static final String PALETTE = "#2b8ae6, #f58b1f, #5fad41, #a066d3, #dd2e44, #96603f";

    /** In the order of {@link #PALETTE}. */
    private static final List<String> SWATCHES = List.of("🟦", "🟧", "🟩", "🟪", "🟥", "🟫");

    private static final int MAX_LINES = 2 * SWATCHES.size();
    private static final int MAX_INTERVALS = 16;

    static String render(Comparison comparison) {
        if (comparison.getPrimarySpeedMetrics().isEmpty()) {
            return "";
        }
        Metric speed = comparison.getPrimarySpeedMetrics().getFirst();
        var chart = new MermaidChart(PanelBuilder.getTitle(speed), comparison.axis());
        List<Curve> curves = comparison.getCurves(speed);
        List<Curve> lineCurves = new ArrayList<>(curves);
        lineCurves.removeIf(curve -> curve.isSinglePosition(comparison.axis()));
        return lineCurves.isEmpty()
                ? chart.renderBars(curves.stream().limit(MAX_LINES).toList()) + formatOmitted(curves.size() - MAX_LINES)
                : chart.renderLines(lineCurves, curves.size());
    }

    private List<Double> selectGrid(List<Curve> curves) {
        double end = curves.stream().mapToDouble(axis::getEnd).max().orElseThrow();
        // All Mermaid lines start at the first x value, so use the latest start within the first eighth of the range.
        double[] starts = curves.stream().mapToDouble(axis::getStart).sorted().toArray();
        double latestStart = starts[0] + (end - starts[0]) / 8;
        double start = Arrays.stream(starts).filter(x -> x <= latestStart).max().orElseThrow();
        List<Double> measured = axis.listPositions(curves);
        return isUsableGrid(measured) && measured.getFirst() == start ? measured : createGrid(start, end);
    }

    private String renderLines(List<Curve> candidates, int totalCount) {
        List<Double> grid = selectGrid(candidates);
        List<Curve> curves = candidates.stream()
                .filter(curve -> resample(curve, grid).size() > 1)
                .limit(MAX_LINES)
                .toList();
        String axes = "  x-axis \"" + formatAxis(axis) + " (tokens)\" "
                + quoteAll(grid.stream().map(ValueFormatter::formatTokens)) + "\n"
                + formatYAxis(Curve.streamPoints(curves));
        String blocks = curves.stream()
                .gather(Gatherers.windowFixed(SWATCHES.size()))
                .map(group -> renderLineGroup(axes, group, grid))
                .collect(joining("\n"));
        boolean interpolated = curves.stream()
                .flatMap(curve -> grid.stream().flatMap(x -> Stream.ofNullable(curve.interpolateAt(x, axis))))
                .anyMatch(InterpolatedValue::interpolated);
        return blocks
                + (interpolated ? "\nThe chart interpolates between the measured depths.\n" : "")
                + formatOmitted(totalCount - curves.size());
    }

    /** Whether the ascending {@code positions} are few enough, evenly spaced and have distinct labels. */
    private static boolean isUsableGrid(List<Double> positions) {
        long stepCount = IntStream.range(1, positions.size())
                .mapToDouble(i -> positions.get(i) - positions.get(i - 1))
                .distinct()
                .count();
        return positions.size() <= MAX_INTERVALS + 1 && stepCount == 1 && hasDistinctLabels(positions);
    }

    private static boolean hasDistinctLabels(List<Double> grid) {
        return grid.stream().map(ValueFormatter::formatTokens).distinct().count() == grid.size();
    }

    /** Mermaid spaces values evenly, so curves are resampled, at multiples of 1K if those divide the range. */
    private static List<Double> createGrid(double start, double end) {
        int intervals = IntStream.iterate(MAX_INTERVALS, count -> count >= 10, count -> count - 1)
                .filter(count -> (end - start) / count % NumberFormats.K == 0)
                .findFirst()
                .orElse(MAX_INTERVALS);
        // Mermaid merges equal labels.
        for (; ; intervals /= 2) {
            int count = intervals;
            List<Double> grid = IntStream.rangeClosed(0, count)
                    .mapToObj(i -> start + (end - start) * i / count)
                    .toList();
            if (count == 1 || hasDistinctLabels(grid)) {
                return grid;
            }
        }
    }

    private List<String> resample(Curve curve, List<Double> grid) {
        return grid.stream()
                .map(position -> Optional.ofNullable(curve.interpolateAt(position, axis)))
                .takeWhile(Optional::isPresent)
                .map(value -> formatNumber(value.orElseThrow().mean()))
                .toList();
    }

    private String renderLineGroup(String axes, List<Curve> curves, List<Double> grid) {
        var body = new StringBuilder(axes);
        List<String> legend = new ArrayList<>();
        for (Curve curve : curves) {
            body.append("  line ").append(resample(curve, grid)).append('\n');
            legend.add(SWATCHES.get(legend.size()) + " " + escape(formatLabel(curve)));
        }
        return renderBlock("", body.toString()) + "\n" + String.join(" · ", legend) + "\n";
    }

    /** Used if every curve has a single depth. */
    private String renderBars(List<Curve> curves) {
        List<String> labels = new ArrayList<>();
        List<String> values = new ArrayList<>();
        for (Curve curve : curves) {
            String name = shortenText(formatLabel(curve), 28).replaceAll("[^\\p{L}\\p{N} ./=_+-]", " ");
            labels.add((labels.size() + 1) + ". " + name + " at " + formatTokens(axis.getEnd(curve)));
            values.add(formatNumber(curve.getLast().getMean()));
        }
        String axes = "  x-axis " + quoteAll(labels.stream()) + "\n"
                + formatYAxis(curves.stream().map(Curve::getLast));
        return renderBlock(" horizontal", axes + "  bar " + values + "\n");
    }

    private String renderBlock(String orientation, String body) {
        return """
                ```mermaid
                ---
                config:
                  xyChart: {width: 820, height: 380}
                  themeVariables:
                    xyChart: {plotColorPalette: "%s"}
                ---
                xychart-beta%s
                  title "%s"
                %s```
                """.formatted(PALETTE, orientation, title, body);
    }

    private static String formatYAxis(Stream<Point> points) {
        double yMax = 1.05 * points.mapToDouble(Point::getMean).max().orElse(1);
        return "  y-axis \"t/s\" 0 --> " + formatNumber(yMax) + "\n";
    }

    private static String quoteAll(Stream<String> labels) {
        return labels.collect(joining("\", \"", "[\"", "\"]"));
    }

    private static String formatOmitted(int curveCount) {
        return curveCount > 0 ? "\nCurves shown only in sweep.png: " + curveCount + ".\n" : "";
    }
}
