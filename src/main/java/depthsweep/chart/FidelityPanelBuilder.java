package depthsweep.chart;

import static depthsweep.common.NumberFormats.formatFixed;
import static depthsweep.report.text.ValueFormatter.formatNumber;
import static depthsweep.report.text.ValueFormatter.formatPosition;
import static depthsweep.report.text.ValueFormatter.shortenText;
import static java.util.Objects.requireNonNull;

import depthsweep.analysis.Comparison;
import depthsweep.analysis.Curve;
import depthsweep.analysis.Curve.InterpolatedValue;
import depthsweep.analysis.FidelityTradeOff;
import depthsweep.analysis.XAxisMode;
import depthsweep.chart.Panel.HeatMapCell;
import depthsweep.chart.Panel.HeatMapPanel;
import depthsweep.chart.Panel.ScatterPanel;
import depthsweep.chart.Panel.ScatterPoint;
import depthsweep.report.text.ValueFormatter;
import depthsweep.samplelog.entry.FidelityResult;
import depthsweep.samplelog.entry.FidelityResult.FactPosition;
import depthsweep.series.Estimate;
import depthsweep.series.Metric;
import depthsweep.series.Series;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Builds the panels for the fidelity metrics. */
record FidelityPanelBuilder(Comparison comparison) {
    /** For none, some and all facts recalled. Orange and blue are distinguishable with red-green color blindness. */
    private static final List<String> RECALL_COLORS = List.of("#d55e00", "#f3e3c3", "#0072b2");

    /** Builds one heat map per series, of recall by depth and fact position, all with the same depths. */
    List<HeatMapPanel> buildRecallPanels() {
        List<Double> depths = XAxisMode.DEPTH.listPositions(comparison.getCurves(Metric.RECALL));
        List<String> columns = depths.stream().map(ValueFormatter::formatTokens).toList();
        var rows = Stream.of(FactPosition.values()).map(FactPosition::getId).toList();
        List<HeatMapPanel> panels = new ArrayList<>();
        for (Series series : comparison.series()) {
            List<HeatMapCell> cells = new ArrayList<>();
            series.fidelityResults()
                    .forEach(result -> addCells(result, depths.indexOf((double) result.depth()), cells));
            String title = "Recall of " + shortenText(series.name(), 30) + " by position";
            panels.add(new HeatMapPanel(title, "%", "depth (tokens)", columns, rows, cells));
        }
        return panels;
    }

    private static void addCells(FidelityResult result, int column, List<HeatMapCell> cells) {
        List<FidelityResult.Answer> answers =
                result.recall() == null ? List.of() : result.recall().answers();
        FactPosition[] positions = FactPosition.values();
        IntStream.range(0, positions.length)
                .forEach(row -> answers.stream()
                        .filter(answer -> answer.position() == positions[row])
                        .mapToInt(answer -> answer.recalled() ? 1 : 0)
                        .average()
                        .ifPresent(fraction -> cells.add(createCell(column, row, fraction))));
    }

    private static HeatMapCell createCell(int column, int row, double fraction) {
        int colorIndex = fraction == 0 ? 0 : fraction < 1 ? 1 : 2;
        String labelColor = colorIndex == 1 ? "#1f2328" : "#ffffff";
        return new HeatMapCell(column, row, formatFixed(100 * fraction, 0), RECALL_COLORS.get(colorIndex), labelColor);
    }

    /** Plots decode speed at the largest shared depth against KL divergence, or else against recall. */
    ScatterPanel buildTradeOffPanel() {
        List<FidelityTradeOff> tradeOffs = new ArrayList<>(FidelityTradeOff.listAll(comparison));
        tradeOffs.removeIf(tradeOff -> listDecodeCurves(tradeOff).isEmpty());
        var withKl = tradeOffs.stream().filter(tradeOff -> tradeOff.hasMetric(Metric.KL));
        boolean usesKl = withKl.count() > 1;
        Metric metric = usesKl ? Metric.KL : Metric.RECALL;
        tradeOffs.removeIf(tradeOff -> !tradeOff.hasMetric(metric));
        XAxisMode axis = comparison.axis();
        double position = tradeOffs.stream()
                .mapToDouble(tradeOff -> axis.getEnd(listDecodeCurves(tradeOff).getFirst()))
                .min()
                .orElse(0);
        List<ScatterPoint> points = new ArrayList<>();
        for (FidelityTradeOff tradeOff : tradeOffs) {
            InterpolatedValue speed = listDecodeCurves(tradeOff).getFirst().interpolateAt(position, axis);
            if (speed != null) {
                Series series = tradeOff.series();
                Estimate estimate = requireNonNull(tradeOff.poolAllDepths(metric));
                Double mib = series.conditions().kvMib();
                String label = shortenText(series.name(), 20) + (mib == null ? "" : ", " + formatNumber(mib) + " MiB");
                double x = usesKl ? estimate.mean() : 100 * (1 - estimate.mean());
                double xError = (usesKl ? 1 : 100) * estimate.getHalfWidthOrZero();
                SeriesStyle style = new PanelBuilder(comparison).getStyle(series);
                points.add(new ScatterPoint(style, label, x, xError, speed.mean(), speed.mean() * speed.noise()));
            }
        }
        String title = "Decode speed at " + formatPosition(axis, position) + " vs fidelity";
        String xTitle = usesKl
                ? "KL divergence from the baseline over all depths (nats)"
                : "inserted facts missed over all depths (%)";
        return new ScatterPanel(title, "t/s", xTitle, points.size() > 1 ? points : List.of());
    }

    private List<Curve> listDecodeCurves(FidelityTradeOff tradeOff) {
        return comparison.getCurves(Metric.TG, tradeOff.series());
    }
}
