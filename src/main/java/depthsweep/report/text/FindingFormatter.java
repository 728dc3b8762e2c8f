package depthsweep.report.text;

import static depthsweep.common.NumberFormats.formatFixed;
import static depthsweep.report.text.ValueFormatter.formatAxis;
import static depthsweep.report.text.ValueFormatter.formatBaseline;
import static depthsweep.report.text.ValueFormatter.formatLabel;
import static depthsweep.report.text.ValueFormatter.formatMetric;
import static depthsweep.report.text.ValueFormatter.formatName;
import static depthsweep.report.text.ValueFormatter.formatNumber;
import static depthsweep.report.text.ValueFormatter.formatPercent;
import static depthsweep.report.text.ValueFormatter.formatPhase;
import static depthsweep.report.text.ValueFormatter.formatPosition;
import static depthsweep.report.text.ValueFormatter.formatRatio;
import static depthsweep.report.text.ValueFormatter.formatShape;
import static depthsweep.report.text.ValueFormatter.formatTokens;
import static java.util.Objects.requireNonNull;

import depthsweep.analysis.Comparison;
import depthsweep.analysis.Curve;
import depthsweep.analysis.CurveSummary;
import depthsweep.analysis.Finding;
import depthsweep.analysis.Finding.Observation;
import depthsweep.analysis.FindingSelector;
import depthsweep.analysis.SpeedRatio;
import depthsweep.analysis.SpeedRatio.RatioPoint;
import depthsweep.analysis.XAxisMode;
import depthsweep.common.NumberFormats;
import depthsweep.series.Metric;
import depthsweep.series.Point;
import java.util.Collections;
import java.util.List;

/** The wording of a comparison's findings. */
public record FindingFormatter(Comparison comparison) {
    /** {@code subtitle} may be empty. */
    public record Headline(String title, String subtitle) {}

    public Headline formatHeadline() {
        List<Finding> findings = FindingSelector.selectHeadline(comparison);
        return new Headline(format(findings.getFirst()), findings.size() > 1 ? format(findings.getLast()) : "");
    }

    public List<String> formatDetails() {
        List<Finding> findings = FindingSelector.selectDetails(comparison);
        return findings.stream().map(this::format).toList();
    }

    private String format(Finding finding) {
        return switch (finding) {
            case Finding.NoSpeed() -> "No speed was measured.";
            case Finding.NoDifference(var ratios) -> formatNoDifference(ratios);
            case Finding.Difference(var ratio) -> formatDifference(ratio);
            case Finding.DifferenceRange range -> formatRange(range);
            case Finding.SingleCurve(var curve) -> formatCurve(curve);
            case Finding.CliffFound(var curve, var cliff) ->
                formatLabel(curve) + " has a cliff: " + formatMetric(curve.getMetric()) + " falls from "
                        + formatSpeed(cliff.before()) + " to " + formatSpeed(cliff.after()) + ".";
            case Finding.Crossover(var ratio, var position, var fasterBeyond) ->
                "Crossover in " + formatMetric(ratio.getMetric()) + " near " + formatTokens(position) + ": "
                        + formatLabel(ratio.curve()) + " becomes " + (fasterBeyond ? "faster" : "slower") + " than "
                        + formatLabel(ratio.baseline()) + ".";
            case Finding.Slowdown slowdown -> formatSlowdown(slowdown);
        };
    }

    private String formatNoDifference(List<SpeedRatio> ratios) {
        SpeedRatio first = ratios.getFirst();
        int depthCount = Collections.max(
                ratios.stream().map(ratio -> ratio.points().size()).toList());
        boolean nearParity = ratios.stream().allMatch(SpeedRatio::isNearParity);
        return (nearParity ? "There is no difference in " : "Inconclusive: noise or drift may hide a difference in ")
                + formatPhase(first.getMetric()) + " speed between "
                + (ratios.size() == 1 ? formatLabel(first.curve()) : "the other series") + " and "
                + formatBaseline(comparison)
                + (depthCount == 1 ? " at their only shared depth" : " over " + depthCount + " shared depths")
                + formatDerived(ratios.stream().anyMatch(SpeedRatio::isDerived)) + ".";
    }

    private String formatDifference(SpeedRatio ratio) {
        RatioPoint point = ratio.getSignificantPoints().getLast();
        double speed = requireNonNull(ratio.curve().interpolateAt(point.context(), XAxisMode.CONTEXT))
                .mean();
        RatioPoint last = ratio.points().getLast();
        String lastResult = last.isNearParity()
                ? "there is no difference"
                : "its " + formatRatio(last.value()) + " is within noise or drift";
        return formatSpeedup(ratio) + " (" + formatNumber(speed) + " vs " + formatNumber(speed / point.value())
                + " t/s)"
                + (last.significant() ? "" : "; at " + formatTokens(last.position()) + " " + lastResult)
                + formatDerived(ratio.isDerived()) + ".";
    }

    private String formatRange(Finding.DifferenceRange range) {
        RatioPoint high = range.fastest().getSignificantPoints().getLast();
        RatioPoint low = range.slowest().getSignificantPoints().getLast();
        return formatSpeedup(range.fastest()) + ", and "
                + formatLabel(range.slowest().curve()) + " " + formatRatio(low.value())
                + (Curve.isSamePosition(low.position(), high.position()) ? "" : " at " + formatTokens(low.position()))
                + formatDerived(range.fastest().isDerived() || range.slowest().isDerived())
                + (range.otherCount() > 0 ? " (" + range.otherCount() + " more compared)." : ".");
    }

    private String formatSpeedup(SpeedRatio ratio) {
        RatioPoint point = ratio.getSignificantPoints().getLast();
        return "At " + (point.position() < NumberFormats.K ? formatAxis(comparison.axis()) + " " : "")
                + formatTokens(point.position()) + ", " + formatSubject(ratio.curve()) + " "
                + formatRatio(point.value())
                + " as fast as " + formatLabel(ratio.baseline());
    }

    private String formatCurve(Curve curve) {
        CurveSummary summary = comparison.findSummary(curve).orElse(null);
        String text = formatSubject(curve) + " at " + formatSpeed(curve.getLast());
        if (summary != null) {
            text += ", " + formatPercent(summary.retainedFraction()) + " of its " + formatSpeed(curve.getFirst()) + " ("
                    + formatShape(summary, comparison.axis()) + ")";
        }
        return text + formatDerived(curve.isDerived()) + ".";
    }

    private String formatSlowdown(Finding.Slowdown slowdown) {
        Observation slow = slowdown.slow();
        Observation reference = slowdown.reference();
        String location = " at " + formatPointPosition(slow.point()) + ": ";
        Double freeMib = slow.findValue(Metric.FREE_VRAM_MIB);
        String referenceName = reference.curve().series().name();
        boolean sameSeries = referenceName.equals(slow.curve().series().name());
        String memory = freeMib == null ? "" : " with " + Math.round(freeMib) + " MiB free";
        String evidence = formatSpeedAndPower(slow) + memory + ", vs " + formatSpeedAndPower(reference)
                + (sameSeries ? " just before." : " for " + formatName(referenceName) + ".");
        String label = formatLabel(slow.curve());
        return switch (slowdown.cause()) {
            case VRAM_LIKELY -> label + " likely exceeds VRAM" + location + evidence;
            case VRAM_POSSIBLE -> label + " may exceed VRAM" + location + evidence;
            case THROTTLING -> label + " is likely throttled or CPU-bound" + location + evidence;
            case SPECULATION ->
                label + " is likely slowed by failed speculation" + location + formatAcceptance(slow)
                        + " of drafted tokens are accepted, vs " + formatAcceptance(reference) + ".";
        };
    }

    private static String formatSpeedAndPower(Observation observation) {
        Double watts = observation.findValue(Metric.POWER_W);
        return formatFixed(observation.point().getMean(), 1) + " t/s"
                + (watts == null ? "" : " at " + Math.round(watts) + " W");
    }

    private static String formatAcceptance(Observation observation) {
        return formatPercent(requireNonNull(observation.findValue(Metric.ACCEPTANCE)));
    }

    private String formatSpeed(Point point) {
        return formatNumber(point.getMean()) + " t/s at " + formatPointPosition(point);
    }

    private String formatPointPosition(Point point) {
        return formatPosition(comparison.axis(), comparison.axis().getPosition(point));
    }

    private static String formatSubject(Curve curve) {
        Metric speed = curve.getMetric();
        return formatLabel(curve) + (speed == Metric.TG ? " decodes" : speed.isCold() ? " prefills cold" : " prefills");
    }

    private static String formatDerived(boolean derived) {
        return derived ? ", based on derived values" : "";
    }
}
