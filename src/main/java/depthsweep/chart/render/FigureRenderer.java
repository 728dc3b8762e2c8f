package depthsweep.chart.render;

import static depthsweep.chart.render.ChartTheme.createMarker;
import static depthsweep.chart.render.ChartTheme.createStroke;
import static depthsweep.chart.render.ChartTheme.getBoldFont;
import static depthsweep.chart.render.ChartTheme.getColor;
import static depthsweep.chart.render.ChartTheme.getPlainFont;

import depthsweep.chart.Figure;
import depthsweep.chart.Panel;
import depthsweep.chart.Panel.LinePanel;
import depthsweep.chart.SeriesStyle;
import java.awt.Color;
import java.awt.Font;
import java.awt.Graphics2D;
import java.awt.RenderingHints;
import java.awt.geom.Line2D;
import java.awt.geom.Rectangle2D;
import java.awt.image.BufferedImage;
import java.util.ArrayList;
import java.util.List;
import org.jfree.chart.JFreeChart;
import org.jfree.chart.LegendItem;
import org.jfree.chart.LegendItemCollection;
import org.jfree.chart.block.FlowArrangement;
import org.jfree.chart.block.LengthConstraintType;
import org.jfree.chart.block.RectangleConstraint;
import org.jfree.chart.plot.Plot;
import org.jfree.chart.title.LegendTitle;
import org.jfree.chart.title.TextTitle;
import org.jfree.chart.title.Title;
import org.jfree.chart.ui.Drawable;
import org.jfree.chart.ui.HorizontalAlignment;
import org.jfree.chart.ui.RectangleInsets;
import org.jfree.chart.ui.VerticalAlignment;

/** Lays out a figure at the width of a GitHub comment: title, legend, two panels per row, and footer. */
final class FigureRenderer {
    static final int WIDTH = 880;

    private static final int MARGIN = 16;
    private static final int CONTENT_WIDTH = WIDTH - 2 * MARGIN;
    private static final int PANEL_HEIGHT = 300;
    private static final int MAX_LEGEND_ITEMS = 48;

    /** The cells have equal widths. */
    private record LayoutRow(double height, List<Drawable> cells) {}

    private final List<LayoutRow> rows = new ArrayList<>();

    FigureRenderer(Figure figure) {
        Graphics2D layoutGraphics = new BufferedImage(1, 1, BufferedImage.TYPE_INT_RGB).createGraphics();
        enableAntialiasing(layoutGraphics);
        addTitle(layoutGraphics, createTitle(figure.title(), getBoldFont(17), ChartTheme.TEXT));
        if (!figure.subtitle().isEmpty()) {
            addTitle(layoutGraphics, createTitle(figure.subtitle(), getPlainFont(13), ChartTheme.MUTED));
        }
        addTitle(layoutGraphics, createLegend(figure));
        List<Panel> panels = figure.panels();
        // With an odd panel count, the first and most important panel gets a whole row.
        for (int end = 2 - panels.size() % 2; end <= panels.size(); end += 2) {
            List<Panel> row = panels.subList(Math.max(0, end - 2), end);
            var charts = row.stream().map(panel -> createChart(panel, (double) CONTENT_WIDTH / row.size()));
            rows.add(new LayoutRow(PANEL_HEIGHT, charts.toList()));
        }
        addTitle(layoutGraphics, createTitle(figure.footer(), getPlainFont(11), ChartTheme.MUTED));
        layoutGraphics.dispose();
    }

    int getHeight() {
        return (int) Math.ceil(rows.stream().mapToDouble(LayoutRow::height).sum()) + 2 * MARGIN;
    }

    void draw(Graphics2D graphics) {
        graphics.setColor(Color.WHITE);
        graphics.fillRect(0, 0, WIDTH, getHeight());
        double top = MARGIN;
        for (LayoutRow row : rows) {
            enableAntialiasing(graphics);
            double width = (double) CONTENT_WIDTH / row.cells().size();
            for (int i = 0; i < row.cells().size(); i++) {
                row.cells().get(i).draw(graphics, new Rectangle2D.Double(MARGIN + i * width, top, width, row.height()));
            }
            top += row.height();
        }
    }

    private static void enableAntialiasing(Graphics2D graphics) {
        graphics.setRenderingHint(RenderingHints.KEY_ANTIALIASING, RenderingHints.VALUE_ANTIALIAS_ON);
        graphics.setRenderingHint(RenderingHints.KEY_TEXT_ANTIALIASING, RenderingHints.VALUE_TEXT_ANTIALIAS_ON);
        graphics.setRenderingHint(RenderingHints.KEY_FRACTIONALMETRICS, RenderingHints.VALUE_FRACTIONALMETRICS_ON);
    }

    private void addTitle(Graphics2D layoutGraphics, Title title) {
        var constraint = new RectangleConstraint(
                CONTENT_WIDTH, null, LengthConstraintType.FIXED, 0, null, LengthConstraintType.NONE);
        rows.add(new LayoutRow(title.arrange(layoutGraphics, constraint).getHeight(), List.of(title)));
    }

    private static Drawable createChart(Panel panel, double width) {
        Plot plot = switch (panel) {
            case LinePanel lines -> new LinePlot(lines).createPlot(width);
            case Panel.HeatMapPanel heatMap -> new HeatMapPlot(heatMap).createPlot(width);
            case Panel.ScatterPanel scatter -> new ScatterPlot(scatter).createPlot();
        };
        boolean isRatio = panel instanceof LinePanel lines && lines.parityBand() != null;
        String title = panel.title() + (isRatio ? "" : ", " + panel.unit());
        var chart = new JFreeChart(null, getPlainFont(12), plot, false);
        chart.setBackgroundPaint(null);
        chart.setPadding(new RectangleInsets(8, 0, 0, 4));
        chart.setTitle(createTitle(title, getBoldFont(13), ChartTheme.TEXT));
        if (panel instanceof LinePanel lines && lines.lines().stream().anyMatch(Panel.Line::derived)) {
            chart.addSubtitle(createTitle("hollow markers: derived", getPlainFont(11), ChartTheme.MUTED));
        }
        return chart;
    }

    private static TextTitle createTitle(String text, Font font, Color color) {
        var title = new TextTitle(text, font);
        title.setPaint(color);
        title.setHorizontalAlignment(HorizontalAlignment.LEFT);
        title.setTextAlignment(HorizontalAlignment.LEFT);
        title.setPadding(2, 4, 3, 4);
        return title;
    }

    private static LegendTitle createLegend(Figure figure) {
        List<SeriesStyle> styles = figure.panels().stream()
                .flatMap(panel -> panel.listStyles().stream())
                .distinct()
                .toList();
        var items = new LegendItemCollection();
        styles.stream().limit(MAX_LEGEND_ITEMS).forEach(style -> items.add(createLegendItem(style)));
        if (styles.size() > MAX_LEGEND_ITEMS) {
            items.add(new LegendItem("and " + (styles.size() - MAX_LEGEND_ITEMS) + " more", Color.WHITE));
        }
        var flow = new FlowArrangement(HorizontalAlignment.LEFT, VerticalAlignment.CENTER, 14, 0);
        var legend = new LegendTitle(() -> items, flow, flow);
        legend.setItemFont(getPlainFont(13));
        legend.setItemPaint(ChartTheme.TEXT);
        legend.setPadding(6, 2, 2, 2);
        return legend;
    }

    private static LegendItem createLegendItem(SeriesStyle style) {
        Color color = getColor(style);
        var item = new LegendItem(style.label(), null, null, null, createMarker(style, 3.8), color);
        item.setLineVisible(true);
        item.setLine(new Line2D.Double(-14, 0, 14, 0));
        item.setLineStroke(createStroke(style.dash(), 2));
        item.setLinePaint(color);
        return item;
    }
}
