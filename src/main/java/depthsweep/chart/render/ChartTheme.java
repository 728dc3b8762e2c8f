package depthsweep.chart.render;

import static java.awt.BasicStroke.CAP_BUTT;
import static java.awt.BasicStroke.JOIN_ROUND;

import depthsweep.chart.SeriesStyle;
import java.awt.BasicStroke;
import java.awt.Color;
import java.awt.Font;
import java.awt.Shape;
import java.awt.Stroke;
import java.awt.geom.Path2D;
import java.util.List;
import java.util.Locale;
import java.util.function.DoubleFunction;
import org.apache.commons.lang3.ArrayUtils;
import org.jfree.chart.annotations.XYTextAnnotation;
import org.jfree.chart.axis.NumberAxis;
import org.jfree.chart.axis.NumberTickUnit;
import org.jfree.chart.plot.XYPlot;
import org.jfree.chart.ui.RectangleInsets;
import org.jfree.chart.ui.TextAnchor;
import org.jspecify.annotations.Nullable;

/** Fonts, colors and axes of the images, and the conversion of a {@link SeriesStyle} to Java 2D. */
final class ChartTheme {
    static final Color TEXT = new Color(0x1f2328);
    static final Color MUTED = new Color(0x59636e);
    static final Color GRID = new Color(0xe6e9ed);

    private ChartTheme() {}

    static Font getPlainFont(int size) {
        return new Font(Font.SANS_SERIF, Font.PLAIN, size);
    }

    static Font getBoldFont(int size) {
        return new Font(Font.SANS_SERIF, Font.BOLD, size);
    }

    static Color getColor(SeriesStyle style) {
        return Color.decode(style.color());
    }

    static Stroke createStroke(List<Integer> dash, float width) {
        float[] lengths =
                ArrayUtils.toPrimitive(dash.stream().map(Integer::floatValue).toArray(Float[]::new));
        return new BasicStroke(width, CAP_BUTT, JOIN_ROUND, 1, dash.isEmpty() ? null : lengths, 0);
    }

    static Shape createMarker(SeriesStyle style, double radius) {
        List<Double> vertices = style.marker();
        var path = new Path2D.Double();
        path.moveTo(vertices.get(0) * radius, vertices.get(1) * radius);
        for (int i = 2; i < vertices.size(); i += 2) {
            path.lineTo(vertices.get(i) * radius, vertices.get(i + 1) * radius);
        }
        path.closePath();
        return path;
    }

    /** The label is in the color of {@code style}, and offset to the right of its point. */
    static XYTextAnnotation createLabel(String text, double x, double y, SeriesStyle style, TextAnchor anchor) {
        var label = new XYTextAnnotation("\u00a0\u00a0" + text, x, y);
        label.setFont(getBoldFont(11));
        label.setPaint(getColor(style));
        label.setTextAnchor(anchor);
        return label;
    }

    static void applyTo(XYPlot plot) {
        plot.setBackgroundPaint(null);
        plot.setOutlineVisible(false);
        plot.setAxisOffset(RectangleInsets.ZERO_INSETS);
        plot.setDomainGridlinePaint(GRID);
        plot.setRangeGridlinePaint(GRID);
        plot.setDomainGridlineStroke(new BasicStroke(1));
        plot.setRangeGridlineStroke(new BasicStroke(1));
    }

    static NumberAxis createAxis(@Nullable String title, double from, double to) {
        var axis = new NumberAxis(title);
        axis.setRange(from, to);
        axis.setStandardTickUnits(NumberAxis.createStandardTickUnits(Locale.ROOT));
        axis.setLabelFont(getPlainFont(12));
        axis.setTickLabelFont(getPlainFont(12));
        axis.setLabelPaint(MUTED);
        axis.setTickLabelPaint(MUTED);
        return axis;
    }

    static void setTicks(NumberAxis axis, double step, DoubleFunction<String> formatter) {
        axis.setTickUnit(new NumberTickUnit(step) {
            @Override
            public String valueToString(double value) {
                return formatter.apply(value);
            }
        });
    }
}
