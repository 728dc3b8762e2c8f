package depthsweep.chart;

import static depthsweep.report.text.ValueFormatter.formatBaseline;
import static depthsweep.report.text.ValueFormatter.shortenText;
import static java.util.stream.Collectors.joining;

import depthsweep.analysis.Comparison;
import depthsweep.chart.Panel.LinePanel;
import depthsweep.report.text.FindingFormatter;
import depthsweep.series.Metric;
import depthsweep.series.RunConditions;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Groups a comparison's panels into figures. */
public final class FigureBuilder {
    private final Comparison comparison;
    private final PanelBuilder panels;
    private final List<Figure> figures = new ArrayList<>();

    private FigureBuilder(Comparison comparison) {
        this.comparison = comparison;
        panels = new PanelBuilder(comparison);
    }

    /** Returns the main figure, followed by one for each other group of metrics that has data. */
    public static List<Figure> buildFigures(Comparison comparison) {
        var builder = new FigureBuilder(comparison);
        builder.addSpeedFigures();
        builder.addMetrics(FigureKind.PEAK, "Peak speed over one second", Metric.PEAK);
        builder.addMetrics(FigureKind.PER_REQUEST, "Speed per request", Metric.TG_PER_REQUEST, Metric.PP_PER_REQUEST);
        builder.addMetrics(FigureKind.GAPS, "Inter-token latency", Metric.GAP_P50, Metric.GAP_P99, Metric.GAP_MAX);
        builder.addMetrics(FigureKind.MEMORY, "Memory", Metric.FREE_VRAM_MIB, Metric.RESIDENT_MIB);
        builder.addMetrics(FigureKind.POWER, "Power", Metric.POWER_W, Metric.TOKENS_PER_JOULE);
        builder.addMetrics(FigureKind.ACCEPTANCE, "Speculative decoding", Metric.ACCEPTANCE);
        builder.addFidelityFigures();
        builder.add(FigureKind.OVER_TIME, "Decode speed over time", "", builder.panels.buildTimeSeriesPanels());
        return List.copyOf(builder.figures);
    }

    private void addSpeedFigures() {
        List<LinePanel> ratioPanels = Comparison.SPEED_METRICS.stream()
                .filter(speed -> !comparison.getRatios(speed).isEmpty())
                .map(panels::buildRatioPanel)
                .toList();
        List<LinePanel> coldPanels = List.of(panels.buildPanel(Metric.COLD_PP), panels.buildTtftPanel(true));
        List<LinePanel> mainPanels = new ArrayList<>(List.of(panels.buildPanel(Metric.TG)));
        ratioPanels.stream().limit(1).forEach(mainPanels::add);
        mainPanels.addAll(List.of(panels.buildPanel(Metric.PP), panels.buildTtftPanel(false)));
        boolean coldInMain = comparison.needsColdPrefill();
        mainPanels.addAll(coldInMain ? coldPanels : List.of());
        var headline = new FindingFormatter(comparison).formatHeadline();
        add(FigureKind.SWEEP, headline.title(), headline.subtitle(), mainPanels);
        add(FigureKind.RATIO, "Speed relative to the baseline", "", ratioPanels.size() > 1 ? ratioPanels : List.of());
        add(FigureKind.COLD, "The whole prompt from an empty cache", "", coldInMain ? List.of() : coldPanels);
    }

    private void addFidelityFigures() {
        String subtitle = comparison.hasNoiseFloor()
                ? "KL is a lower bound. The noise floor compares " + formatBaseline(comparison) + " with itself."
                : "";
        var linePanels = Comparison.FIDELITY_METRICS.stream().map(panels::buildPanel);
        add(FigureKind.FIDELITY, "Fidelity, with 95% confidence intervals", subtitle, linePanels.toList());
        var fidelity = new FidelityPanelBuilder(comparison);
        add(FigureKind.RECALL, "Inserted facts recalled, by depth and position", "", fidelity.buildRecallPanels());
        Panel tradeOff = fidelity.buildTradeOffPanel();
        add(FigureKind.TRADE_OFF, "Speed vs fidelity", "Up is faster, and left is higher fidelity.", List.of(tradeOff));
    }

    private void addMetrics(FigureKind kind, String title, Metric... metrics) {
        add(kind, title, "", Stream.of(metrics).map(panels::buildPanel).toList());
    }

    private void add(FigureKind kind, String title, String subtitle, List<? extends Panel> candidates) {
        List<Panel> nonEmptyPanels = new ArrayList<>(candidates);
        nonEmptyPanels.removeIf(Panel::hasNoData);
        if (!nonEmptyPanels.isEmpty()) {
            figures.add(new Figure(kind.getId(), title, subtitle, formatFooter(), List.copyOf(nonEmptyPanels)));
        }
    }

    /** Lists the conditions that all series share. */
    private String formatFooter() {
        return Stream.of(
                        comparison.listDistinctValues(RunConditions::model),
                        comparison.listDistinctValues(RunConditions::hardware),
                        comparison.listDistinctValues(RunConditions::build),
                        List.of("drawn by depthsweep"))
                .filter(values -> values.size() == 1)
                .map(values -> shortenText(values.getFirst(), 90))
                .collect(joining("  ·  "));
    }
}
