package depthsweep.chart.render;

import static depthsweep.chart.render.ChartTheme.createLabel;
import static depthsweep.chart.render.ChartTheme.createMarker;
import static depthsweep.chart.render.ChartTheme.createStroke;
import static depthsweep.chart.render.ChartTheme.getColor;
import static depthsweep.chart.render.ChartTheme.getPlainFont;
import static depthsweep.report.text.ValueFormatter.formatNumber;
import static depthsweep.report.text.ValueFormatter.formatRatio;
import static java.util.Comparator.comparingDouble;

import depthsweep.chart.Panel;
import depthsweep.chart.Panel.DataPoint;
import depthsweep.chart.Panel.LinePanel;
import depthsweep.common.NumberFormats;
import depthsweep.report.text.ValueFormatter;
import java.awt.BasicStroke;
import java.awt.Color;
import java.awt.geom.Rectangle2D;
import java.text.DecimalFormat;
import java.text.DecimalFormatSymbols;
import java.util.ArrayList;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Locale;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import org.jfree.chart.annotations.XYLineAnnotation;
import org.jfree.chart.annotations.XYTextAnnotation;
import org.jfree.chart.axis.NumberAxis;
import org.jfree.chart.plot.IntervalMarker;
import org.jfree.chart.plot.ValueMarker;
import org.jfree.chart.plot.XYPlot;
import org.jfree.chart.renderer.xy.DeviationRenderer;
import org.jfree.chart.ui.Layer;
import org.jfree.chart.ui.TextAnchor;
import org.jfree.data.xy.YIntervalSeries;
import org.jfree.data.xy.YIntervalSeriesCollection;

/** Draws a panel of lines with JFreeChart. */
record LinePlot(LinePanel panel) {
    private static final int MAX_MARKERS = 12;
    /** With more lines, end labels are omitted and error bands are fainter, because they would overlap. */
    private static final int MAX_LABELED_LINES = 6;
    /** As a fraction of the plot height. */
    private static final double LABEL_HEIGHT = 0.06;

    XYPlot createPlot(double width) {
        var data = new YIntervalSeriesCollection();
        for (Panel.Line line : panel.lines()) {
            var series = new YIntervalSeries(data.getSeriesCount(), false, true);
            line.points().forEach(point -> series.add(point.x(), point.y(), point.low(), point.high()));
            data.addSeries(series);
        }
        var plot = new XYPlot(data, createXAxis(width), createYAxis(), createRenderer());
        ChartTheme.applyTo(plot);
        Double band = panel.parityBand();
        if (band != null) {
            var parityMarker = new IntervalMarker(1 - band, 1 + band, ChartTheme.MUTED);
            parityMarker.setAlpha(0.13f);
            parityMarker.setOutlinePaint(null);
            plot.addRangeMarker(parityMarker, Layer.BACKGROUND);
            plot.addRangeMarker(new ValueMarker(1, ChartTheme.MUTED, new BasicStroke(1)), Layer.BACKGROUND);
        }
        panel.lines().forEach(line -> addAnnotations(plot, line));
        if (panel.lines().size() <= MAX_LABELED_LINES) {
            addEndLabels(plot);
        }
        return plot;
    }

    private DeviationRenderer createRenderer() {
        List<Panel.Line> lines = panel.lines();
        boolean hasFewLines = lines.size() <= MAX_LABELED_LINES;
        var renderer = new DeviationRenderer(true, true) {
            // Limits the markers on a dense curve, with a different offset for each line.
            @Override
            public boolean getItemShapeVisible(int series, int item) {
                int count = lines.get(series).points().size();
                int stride = count <= 2 * MAX_MARKERS ? 1 : Math.ceilDiv(count, MAX_MARKERS / (hasFewLines ? 1 : 2));
                int remainingCount = count - 1 - item;
                return remainingCount == 0
                        || (remainingCount > stride / 3 && (item + series * stride / lines.size()) % stride == 0);
            }
        };
        renderer.setAlpha(hasFewLines ? 0.17f : 0.08f);
        for (int i = 0; i < lines.size(); i++) {
            Panel.Line line = lines.get(i);
            renderer.setSeriesPaint(i, getColor(line.style()));
            renderer.setSeriesFillPaint(i, getColor(line.style()));
            renderer.setSeriesStroke(i, createStroke(line.style().dash(), hasFewLines ? 2 : 1.5f));
            double radius = line.points().size() == 1 ? 4.5 : line.derived() ? 3.6 : 2.7;
            renderer.setSeriesShape(i, createMarker(line.style(), radius));
            renderer.setSeriesShapesFilled(i, !line.derived());
        }
        return renderer;
    }

    private static void addAnnotations(XYPlot plot, Panel.Line line) {
        Color color = getColor(line.style());
        Double cliff = line.cliff();
        if (cliff != null) {
            var marker = new ValueMarker(cliff, color, createStroke(List.of(2, 3), 1));
            marker.setLabel("cliff");
            marker.setLabelFont(getPlainFont(11));
            marker.setLabelPaint(color);
            marker.setLabelBackgroundColor(Color.WHITE);
            marker.setLabelTextAnchor(TextAnchor.TOP_RIGHT);
            plot.addDomainMarker(marker, Layer.BACKGROUND);
        }
        // A single point has no error band, so draw an error bar.
        DataPoint point = line.points().getFirst();
        if (line.points().size() == 1 && point.high() > point.low()) {
            plot.addAnnotation(new XYLineAnnotation(
                    point.x(), point.low(), point.x(), point.high(), new BasicStroke(1.2f), color));
        }
    }

    /** Labels each line with its last value, shifting labels that would overlap. */
    private void addEndLabels(XYPlot plot) {
        double height = plot.getRangeAxis().getRange().getLength() * LABEL_HEIGHT;
        double width = plot.getDomainAxis().getRange().getLength() * 0.1;
        List<XYTextAnnotation> labels = new ArrayList<>();
        List<Panel.Line> labeledLines = new ArrayList<>(panel.lines());
        labeledLines.removeIf(line -> panel.lines().stream()
                .anyMatch(other -> overlapsLabel(other, line.points().getLast(), width, height)));
        labeledLines.sort(comparingDouble(line -> line.points().getLast().y()));
        for (Panel.Line line : labeledLines) {
            DataPoint end = line.points().getLast();
            double y = Math.max(end.y(), plot.getRangeAxis().getLowerBound() + height / 2);
            for (XYTextAnnotation other : labels) {
                if (Math.abs(other.getX() - end.x()) < width) {
                    y = Math.max(y, other.getY() + height);
                }
            }
            if (y + height / 2 > plot.getRangeAxis().getUpperBound()) {
                plot.getRangeAxis().setUpperBound(y + height / 2);
            }
            String text = panel.parityBand() == null ? formatNumber(end.y()) : formatRatio(end.y());
            labels.add(createLabel(text, end.x(), y, line.style(), TextAnchor.CENTER_LEFT));
        }
        labels.forEach(plot::addAnnotation);
    }

    /** Whether {@code line} passes through the label of a shorter line that ends at {@code end}. */
    private static boolean overlapsLabel(Panel.Line line, DataPoint end, double width, double height) {
        List<DataPoint> points = line.points();
        var label = new Rectangle2D.Double(end.x(), end.y() - height / 2, width, height);
        return points.getLast().x() > end.x() + width / 5
                && IntStream.range(1, points.size()).anyMatch(i -> {
                    DataPoint from = points.get(i - 1);
                    DataPoint to = points.get(i);
                    return label.intersectsLine(from.x(), from.y(), to.x(), to.y());
                });
    }

    private NumberAxis createXAxis(double width) {
        double xMax = Math.max(summarizeValues(DataPoint::x).getMax(), panel.tokens() ? NumberFormats.K : 1);
        double labelMargin = panel.lines().size() <= MAX_LABELED_LINES ? 58 / (width - 110) : 0.03;
        NumberAxis axis = ChartTheme.createAxis(panel.xTitle(), -0.02 * xMax, xMax * (1 + labelMargin));
        if (panel.tokens()) {
            double step = Math.pow(2, Math.ceil(Math.log(xMax / (width / 62)) / Math.log(2)));
            ChartTheme.setTicks(axis, step, ValueFormatter::formatTokens);
        }
        return axis;
    }

    private NumberAxis createYAxis() {
        DoubleSummaryStatistics values = summarizeValues(DataPoint::y);
        // One very wide error band must not compress the y axis.
        double yMax = Math.min(summarizeValues(DataPoint::high).getMax(), values.getMax() * 1.2);
        double low = panel.parityBand() == null ? 0 : Math.min(0.92, values.getMin());
        double high = panel.parityBand() == null ? (yMax > 0 ? yMax : 1) : Math.max(1.08, yMax);
        double margin = 0.07 * (high - low);
        NumberAxis axis = ChartTheme.createAxis(null, Math.max(0, low - margin), high + margin);
        double rawStep = (high - low) / 7;
        double magnitude = Math.pow(10, Math.floor(Math.log10(rawStep)));
        double step = magnitude * (rawStep <= 2 * magnitude ? 2 : rawStep <= 5 * magnitude ? 5 : 10);
        String pattern = panel.parityBand() == null ? "0.######" : step < 0.099 ? "0.00x" : "0.0x";
        ChartTheme.setTicks(axis, step, new DecimalFormat(pattern, new DecimalFormatSymbols(Locale.ROOT))::format);
        axis.setAxisLineVisible(false);
        axis.setTickMarksVisible(false);
        return axis;
    }

    private DoubleSummaryStatistics summarizeValues(ToDoubleFunction<DataPoint> value) {
        var points = panel.lines().stream().flatMap(line -> line.points().stream());
        return points.mapToDouble(value).summaryStatistics();
    }
}
