package depthsweep.chart.render;

import static depthsweep.chart.render.ChartTheme.getPlainFont;

import depthsweep.chart.Panel.HeatMapCell;
import depthsweep.chart.Panel.HeatMapPanel;
import java.awt.Color;
import java.util.List;
import org.jfree.chart.annotations.XYBoxAnnotation;
import org.jfree.chart.annotations.XYTextAnnotation;
import org.jfree.chart.axis.NumberAxis;
import org.jfree.chart.plot.XYPlot;
import org.jspecify.annotations.Nullable;

/** Draws a heat map with JFreeChart. */
record HeatMapPlot(HeatMapPanel panel) {
    private static final double HALF_CELL = 0.48;
    /** The minimum widths, in points, of a column name and of a cell label. */
    private static final int COLUMN_NAME_WIDTH = 36;

    private static final int LABEL_WIDTH = 20;

    XYPlot createPlot(double width) {
        double cellWidth = (width - 70) / panel.columns().size();
        int stride = (int) Math.ceil(COLUMN_NAME_WIDTH / cellWidth);
        NumberAxis xAxis = createAxis(panel.xTitle(), panel.columns(), stride);
        var plot = new XYPlot(null, xAxis, createAxis(null, panel.rows(), 1), null);
        ChartTheme.applyTo(plot);
        plot.setDomainGridlinesVisible(false);
        plot.setRangeGridlinesVisible(false);
        for (HeatMapCell cell : panel.cells()) {
            double x = cell.column();
            double y = cell.row();
            Color color = Color.decode(cell.color());
            plot.addAnnotation(
                    new XYBoxAnnotation(x - HALF_CELL, y - HALF_CELL, x + HALF_CELL, y + HALF_CELL, null, null, color));
            if (cellWidth >= LABEL_WIDTH) {
                var label = new XYTextAnnotation(cell.label(), x, y);
                label.setFont(getPlainFont(cellWidth < COLUMN_NAME_WIDTH ? 9 : 12));
                label.setPaint(Color.decode(cell.labelColor()));
                plot.addAnnotation(label);
            }
        }
        return plot;
    }

    private static NumberAxis createAxis(@Nullable String title, List<String> names, int stride) {
        NumberAxis axis = ChartTheme.createAxis(title, -0.5, names.size() - 0.5);
        ChartTheme.setTicks(axis, stride, value -> names.get(Math.clamp(Math.round(value), 0, names.size() - 1)));
        axis.setAxisLineVisible(false);
        axis.setTickMarksVisible(false);
        return axis;
    }
}
