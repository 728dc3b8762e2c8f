package depthsweep.chart.render;

import static depthsweep.chart.render.ChartTheme.createLabel;
import static depthsweep.chart.render.ChartTheme.createMarker;
import static depthsweep.chart.render.ChartTheme.getColor;
import static java.util.Comparator.comparingDouble;

import depthsweep.chart.Panel.ScatterPanel;
import depthsweep.chart.Panel.ScatterPoint;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ToDoubleFunction;
import java.util.stream.DoubleStream;
import org.jfree.chart.annotations.XYTextAnnotation;
import org.jfree.chart.axis.NumberAxis;
import org.jfree.chart.plot.XYPlot;
import org.jfree.chart.renderer.xy.XYErrorRenderer;
import org.jfree.chart.ui.TextAnchor;
import org.jfree.data.xy.XYIntervalSeries;
import org.jfree.data.xy.XYIntervalSeriesCollection;

/** Draws a labelled point for each series with JFreeChart. */
record ScatterPlot(ScatterPanel panel) {
    /** As fractions of the plot size. */
    private static final double LABEL_HEIGHT = 0.07;

    private static final double LABEL_WIDTH = 0.2;

    XYPlot createPlot() {
        var data = new XYIntervalSeriesCollection();
        var renderer = new XYErrorRenderer();
        renderer.setCapLength(0);
        for (ScatterPoint point : panel.points()) {
            int index = data.getSeriesCount();
            var series = new XYIntervalSeries(index);
            double x = point.x();
            double y = point.y();
            series.add(
                    x, Math.max(0, x - point.xError()), x + point.xError(), y, y - point.yError(), y + point.yError());
            data.addSeries(series);
            renderer.setSeriesPaint(index, getColor(point.style()));
            renderer.setSeriesShape(index, createMarker(point.style(), 5));
        }
        double xMax = findMax(point -> point.x() + point.xError()) * (1 + LABEL_WIDTH);
        double yMax = findMax(point -> point.y() + point.yError()) * (1 + 2 * LABEL_HEIGHT);
        NumberAxis xAxis = ChartTheme.createAxis(panel.xTitle(), -0.02 * xMax, xMax);
        var plot = new XYPlot(data, xAxis, ChartTheme.createAxis(null, 0, yMax), renderer);
        ChartTheme.applyTo(plot);
        List<XYTextAnnotation> labels = new ArrayList<>();
        List<ScatterPoint> topDown = new ArrayList<>(panel.points());
        topDown.sort(comparingDouble(ScatterPoint::y).reversed());
        for (ScatterPoint point : topDown) {
            double y = point.y();
            for (XYTextAnnotation above : labels) {
                if (Math.abs(above.getX() - point.x()) < LABEL_WIDTH * xMax) {
                    y = Math.min(y, above.getY() - LABEL_HEIGHT * yMax);
                }
            }
            labels.add(createLabel(point.label(), point.x(), y, point.style(), TextAnchor.BOTTOM_LEFT));
        }
        labels.forEach(plot::addAnnotation);
        return plot;
    }

    private double findMax(ToDoubleFunction<ScatterPoint> value) {
        DoubleStream coordinates = panel.points().stream().mapToDouble(value);
        return coordinates.filter(coordinate -> coordinate > 0).max().orElse(1);
    }
}
