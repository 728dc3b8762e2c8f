package depthsweep.report.markdown;

import static depthsweep.common.NumberFormats.formatFixed;
import static depthsweep.report.markdown.MarkdownEscaper.escape;
import static depthsweep.report.text.ValueFormatter.formatLabel;
import static depthsweep.report.text.ValueFormatter.formatMetric;
import static depthsweep.report.text.ValueFormatter.formatNumber;
import static depthsweep.report.text.ValueFormatter.formatPercent;
import static depthsweep.report.text.ValueFormatter.formatShape;
import static depthsweep.report.text.ValueFormatter.formatTokens;

import depthsweep.analysis.Comparison;
import depthsweep.analysis.Curve;
import depthsweep.analysis.CurveSummary;
import depthsweep.analysis.XAxisMode;
import java.util.List;

/** The table of how each speed curve changes with depth. */
final class CurveSummaryTable {
    private CurveSummaryTable() {}

    static String render(Comparison comparison) {
        List<CurveSummary> summaries = comparison.getPrimarySpeedMetrics().stream()
                .flatMap(speed -> comparison.getCurves(speed).stream())
                .flatMap(curve -> comparison.findSummary(curve).stream())
                .toList();
        var table =
                new MarkdownTable(List.of("curve", "speed retained", "half speed at", "ms per token", "R²", "shape"));
        summaries.forEach(summary -> table.addRow(createRow(summary, comparison.axis())));
        return summaries.isEmpty() ? "" : table.render();
    }

    private static List<String> createRow(CurveSummary summary, XAxisMode axis) {
        Curve curve = summary.curve();
        CurveSummary.HalfSpeedDepth half = summary.halfSpeedDepth();
        CurveSummary.LinearFit fit = summary.fit();
        return List.of(
                escape(formatLabel(curve)) + ", " + formatMetric(curve.getMetric())
                        + (curve.isDerived() ? " (derived)" : ""),
                formatPercent(summary.retainedFraction()) + " at " + formatTokens(axis.getEnd(curve)),
                half == null
                        ? "not reached"
                        : "≈" + formatTokens(half.position()) + (half.extrapolated() ? " (extrapolated)" : ""),
                fit == null ? ValuesTable.NO_VALUE : formatFit(fit),
                fit == null || fit.rSquared() == null ? ValuesTable.NO_VALUE : formatFixed(fit.rSquared(), 3),
                formatShape(summary, axis));
    }

    private static String formatFit(CurveSummary.LinearFit fit) {
        String sign = fit.msPerK() < 0 ? " - " : " + ";
        return formatNumber(fit.baseMs()) + sign + formatNumber(Math.abs(fit.msPerK())) + " per 1K";
    }
}
