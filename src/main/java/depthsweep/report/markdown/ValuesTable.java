package depthsweep.report.markdown;

import static depthsweep.report.markdown.MarkdownEscaper.escape;
import static depthsweep.report.text.ValueFormatter.formatAxis;
import static depthsweep.report.text.ValueFormatter.formatBaseline;
import static depthsweep.report.text.ValueFormatter.formatEstimate;
import static depthsweep.report.text.ValueFormatter.formatLabel;
import static depthsweep.report.text.ValueFormatter.formatMetric;
import static depthsweep.report.text.ValueFormatter.formatNumber;
import static depthsweep.report.text.ValueFormatter.formatPercent;
import static depthsweep.report.text.ValueFormatter.formatRatio;
import static depthsweep.report.text.ValueFormatter.formatTokens;
import static java.util.Comparator.comparingDouble;
import static java.util.stream.Collectors.joining;

import depthsweep.analysis.Comparison;
import depthsweep.analysis.Curve;
import depthsweep.analysis.Curve.InterpolatedValue;
import depthsweep.analysis.SpeedRatio.RatioPoint;
import depthsweep.analysis.XAxisMode;
import depthsweep.report.text.ValueFormatter;
import depthsweep.series.Estimate;
import depthsweep.series.Metric;
import depthsweep.series.Point;
import depthsweep.series.RunConditions;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;

/** The table at the top of a comparison: each curve's values at a few depths, and a legend for the marks in it. */
final class ValuesTable {
    static final String NO_VALUE = "–";

    private static final int POWER_OF_TWO_COLUMNS = 3;
    private static final int MAX_COLUMNS = 7;

    /** In legend order. */
    private enum Mark {
        SIGNIFICANT("In parentheses: speed relative to {baseline}."),
        EQUAL("(=) means no difference from {baseline} beyond noise, drift and 3%."),
        INCONCLUSIVE("? marks a ratio to {baseline} that is within noise or drift."),
        INTERVAL("± and ranges are 95% confidence intervals."),
        NOISE_FLOOR("KL is a lower bound, and the noise floor compares {baseline} with itself."),
        INTERPOLATED("≈ means interpolated."),
        DERIVED("† means derived, not measured cold.");

        final String explanation;

        Mark(String explanation) {
            this.explanation = explanation;
        }
    }

    private final Comparison comparison;
    private final Set<Mark> marks = EnumSet.noneOf(Mark.class);

    private ValuesTable(Comparison comparison) {
        this.comparison = comparison;
    }

    static String render(Comparison comparison) {
        return comparison.getPrimarySpeedMetrics().isEmpty() ? "" : new ValuesTable(comparison).render();
    }

    private String render() {
        List<Metric> metrics = new ArrayList<>(comparison.getPrimarySpeedMetrics());
        metrics.addAll(Comparison.FIDELITY_METRICS);
        List<Double> positions = selectPositions(comparison.getCurves(metrics.getFirst()), comparison.axis());
        boolean hasKvSize = !comparison.listDistinctValues(RunConditions::kvMib).isEmpty();
        List<String> headings = new ArrayList<>(List.of("at " + formatAxis(comparison.axis())));
        positions.forEach(position -> headings.add(formatTokens(position)));
        if (hasKvSize) {
            headings.add("KV cache");
        }
        var table = new MarkdownTable(headings);
        for (Metric metric : metrics) {
            if (!comparison.getCurves(metric).isEmpty()) {
                table.addRow(List.of("**" + formatHeading(metric) + "**"));
            }
            for (Curve curve : comparison.getCurves(metric)) {
                List<String> row = new ArrayList<>();
                row.add(escape(formatLabel(curve)) + (comparison.isNoiseFloor(curve) ? " (noise floor)" : ""));
                positions.forEach(position -> row.add(formatCell(curve, position)));
                if (hasKvSize && metric == metrics.getFirst()) {
                    row.add(formatKvSize(curve.series().conditions()));
                }
                table.addRow(row);
            }
        }
        if (comparison.hasNoiseFloor()) {
            marks.add(Mark.NOISE_FLOOR);
        }
        String legend = marks.stream().map(mark -> mark.explanation).collect(joining(" ", "\n", "\n"));
        String baseline = escape(formatBaseline(comparison));
        return table.render() + (marks.isEmpty() ? "" : legend.replace("{baseline}", baseline));
    }

    private static String formatHeading(Metric metric) {
        return switch (metric) {
            case KL -> "KL divergence, nats";
            case TOP1 -> "top-1 agreement";
            case RECALL -> "recall";
            default -> formatMetric(metric) + ", t/s";
        };
    }

    /** Selects all positions if few; otherwise the first, the last, the last shared, and those near powers of two. */
    private static List<Double> selectPositions(List<Curve> curves, XAxisMode axis) {
        List<Double> positions = deduplicate(axis.listPositions(curves));
        if (positions.size() <= MAX_COLUMNS) {
            return positions;
        }
        List<Double> ends = curves.stream().map(axis::getEnd).sorted().toList();
        List<Double> candidates = new ArrayList<>(List.of(ends.getLast(), positions.getFirst(), ends.getFirst()));
        double powerOfTwo = Math.pow(2, Math.ceil(Math.log(0.9 * ends.getLast()) / Math.log(2)));
        for (int i = 1; i <= POWER_OF_TWO_COLUMNS; i++) {
            double target = powerOfTwo / (1 << i);
            candidates.add(Collections.min(positions, comparingDouble(position -> Math.abs(position - target))));
        }
        for (Curve curve : curves) {
            if (candidates.stream().allMatch(position -> curve.interpolateAt(position, axis) == null)) {
                candidates.add(axis.getEnd(curve));
            }
        }
        return deduplicate(candidates).stream().limit(MAX_COLUMNS).sorted().toList();
    }

    private static List<Double> deduplicate(List<Double> positions) {
        List<Double> distinct = new ArrayList<>();
        for (double position : positions) {
            if (distinct.reversed().stream().noneMatch(other -> Curve.isSamePosition(other, position))) {
                distinct.add(position);
            }
        }
        return distinct;
    }

    private String formatCell(Curve curve, double position) {
        InterpolatedValue value = curve.interpolateAt(position, comparison.axis());
        if (value == null) {
            return NO_VALUE;
        }
        Metric metric = curve.getMetric();
        if (metric.isFidelity() && !value.interpolated()) {
            Point nearest = Collections.min(
                    curve.points(), comparingDouble(point -> Math.abs(point.context() - value.context())));
            var estimate = (Estimate) nearest.statistic();
            String text = formatEstimate(metric, estimate);
            return ValueFormatter.hasInterval(metric, estimate) ? useMark(Mark.INTERVAL, text) : text;
        }
        String text = (value.interpolated() ? useMark(Mark.INTERPOLATED, "≈") : "")
                + (metric.getUnit() == Metric.Unit.FRACTION ? formatPercent(value.mean()) : formatNumber(value.mean()))
                + (value.derived() ? useMark(Mark.DERIVED, "†") : "");
        return comparison.getRatios(metric).stream()
                .filter(ratio -> ratio.curve().equals(curve))
                .findFirst()
                .flatMap(ratio -> ratio.interpolateAt(position, value.context()))
                .map(point -> text + " (" + formatRatioPoint(point) + ")")
                .orElse(text);
    }

    private String formatRatioPoint(RatioPoint point) {
        String ratio = formatRatio(point.value());
        if (point.significant()) {
            return useMark(Mark.SIGNIFICANT, "**" + ratio + "**");
        }
        return point.isNearParity() ? useMark(Mark.EQUAL, "=") : useMark(Mark.INCONCLUSIVE, ratio + "?");
    }

    /** Adds {@code mark} to the legend and returns {@code text}. */
    private String useMark(Mark mark, String text) {
        marks.add(mark);
        return text;
    }

    /** The size depends on the allocated context, so that is shown if it differs between series. */
    private String formatKvSize(RunConditions conditions) {
        List<Integer> contexts = comparison.listDistinctValues(RunConditions::context);
        Integer context = conditions.context();
        String suffix = contexts.size() > 1 && context != null ? " for " + formatTokens(context) : "";
        return conditions.kvMib() == null ? NO_VALUE : formatNumber(conditions.kvMib()) + " MiB" + suffix;
    }
}
