package depthsweep.report.text;

import static depthsweep.common.NumberFormats.formatDepths;
import static depthsweep.common.NumberFormats.formatFixed;
import static depthsweep.report.text.ValueFormatter.formatAxis;
import static depthsweep.report.text.ValueFormatter.formatBaseline;
import static depthsweep.report.text.ValueFormatter.formatLabel;
import static depthsweep.report.text.ValueFormatter.formatMetric;
import static depthsweep.report.text.ValueFormatter.formatName;
import static depthsweep.report.text.ValueFormatter.formatPercent;
import static depthsweep.report.text.ValueFormatter.formatPosition;
import static depthsweep.report.text.ValueFormatter.formatTokens;

import depthsweep.analysis.Comparison;
import depthsweep.analysis.GateCheck;
import depthsweep.analysis.RangeCheck;
import depthsweep.analysis.RegressionGate;
import depthsweep.analysis.SpeedRatio;
import depthsweep.analysis.XAxisMode;
import depthsweep.common.UserException;
import depthsweep.series.Metric;
import java.util.List;

/** The outcome of {@code --fail-below}, with one line per check. */
public record GateReport(boolean passed, List<String> lines) {
    /** Throws a {@code UserException} if the gate would pass only because something could not be checked. */
    public static GateReport of(Comparison comparison, List<String> unmeasuredNames, double minRatio) {
        List<GateCheck> checks = RegressionGate.check(comparison, unmeasuredNames, minRatio);
        List<String> lines = checks.stream()
                .map(check -> (check.hasPassed() ? "Gate passed: " : "Gate FAILED: ") + format(check, comparison) + ".")
                .toList();
        return new GateReport(checks.stream().allMatch(GateCheck::hasPassed), lines);
    }

    private static String format(GateCheck check, Comparison comparison) {
        XAxisMode axis = comparison.axis();
        return switch (check) {
            case GateCheck.PooledRatio(var ratio, var minRatio) ->
                describeRatio(ratio, ratio.computeGeometricMean()) + " (geometric mean; shared depths: "
                        + ratio.points().size() + "; minimum: " + minRatio + ")";
            case GateCheck.SlowRange(var ratio, var points, var mean, var upperBound) -> {
                String first = formatTokens(points.getFirst().position());
                String last = formatTokens(points.getLast().position());
                yield describeRatio(ratio, mean) + " at " + formatAxis(axis) + " " + first
                        + (first.equals(last) ? "" : " to " + last)
                        + " (at most " + formatFixed(upperBound, 3) + "x, given the noise and an assumed "
                        + formatPercent(RangeCheck.LAUNCH_DEVIATION) + " between launches)";
            }
            case GateCheck.MissingMetric(var name, var metric, var concurrency, var depths) ->
                describeMissing(name, metric, concurrency) + (depths.isEmpty() ? "" : " at " + formatDepths(depths));
            case GateCheck.EndsEarly(var name, var reference) ->
                describeMissing(name, reference.getMetric(), reference.getConcurrency()) + " at "
                        + formatPosition(axis, axis.getEnd(reference)) + ", where " + formatLabel(reference) + " ends";
            case GateCheck.Incomplete(var name) -> formatName(name) + " did not complete its sweep";
            case GateCheck.Unmeasured(var name) -> formatName(name) + " has no measurements";
            case GateCheck.NoCandidate() ->
                throw new UserException(
                        "--fail-below needs a baseline and another series. Give two inputs, the baseline first.");
            case GateCheck.NoOverlap(var name) ->
                throw new UserException("--fail-below has nothing to check for " + formatName(name)
                        + ": it shares no context with " + formatBaseline(comparison)
                        + ". Measure both at the same depths and concurrency.");
            case GateCheck.BaselineGap(var name, var gap) ->
                throw new UserException("--fail-below cannot check all of " + formatName(name) + ": the baseline "
                        + format(gap, comparison) + ". Resume or repeat the baseline's sweep.");
        };
    }

    private static String describeRatio(SpeedRatio ratio, double value) {
        return formatLabel(ratio.curve()) + " " + formatMetric(ratio.getMetric()) + " is " + formatFixed(value, 3)
                + "x of " + formatLabel(ratio.baseline());
    }

    private static String describeMissing(String name, Metric metric, int concurrency) {
        return formatName(name) + " has no " + formatMetric(metric)
                + (concurrency > 1 ? " with concurrency " + concurrency : "");
    }
}
