package depthsweep.analysis;

import static java.util.Comparator.comparingDouble;

import depthsweep.series.Metric;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;

/** Selects and ranks the findings of a comparison. */
public final class FindingSelector {
    private FindingSelector() {}

    /** Returns one or two findings, the most important first. */
    public static List<Finding> selectHeadline(Comparison comparison) {
        List<Metric> speeds = comparison.getPrimarySpeedMetrics();
        if (speeds.isEmpty()) {
            return List.of(new Finding.NoSpeed());
        }
        List<Finding> findings = speeds.stream()
                .map(comparison::getRatios)
                .filter(ratios -> !ratios.isEmpty())
                .sorted(Comparator.comparing(ratios -> !hasDifference(ratios)))
                .map(FindingSelector::summarizeRatios)
                .collect(Collectors.toCollection(ArrayList::new));
        if (findings.isEmpty()) {
            for (Metric speed : speeds) {
                var longest = Collections.max(comparison.getCurves(speed), comparingDouble(XAxisMode.CONTEXT::getEnd));
                findings.add(new Finding.SingleCurve(longest));
            }
        }
        List<Finding> slowdowns = SlowdownDiagnoser.diagnoseAll(comparison);
        if (comparison.series().size() > 1 && !slowdowns.isEmpty()) {
            // Only a difference in decode speed ranks above a diagnosed slowdown.
            findings.add(hasDifference(comparison.getRatios(Metric.TG)) ? 1 : 0, slowdowns.getFirst());
        }
        return findings.stream().limit(2).toList();
    }

    /** Returns the cliffs, crossovers and diagnosed slowdowns that are not in the headline. */
    public static List<Finding> selectDetails(Comparison comparison) {
        List<Finding> findings = new ArrayList<>();
        for (Metric speed : comparison.getPrimarySpeedMetrics()) {
            for (Curve curve : comparison.getCurves(speed)) {
                comparison.findCliff(curve).ifPresent(cliff -> findings.add(new Finding.CliffFound(curve, cliff)));
            }
            comparison.getRatios(speed).forEach(ratio -> findings.addAll(ratio.findCrossovers()));
        }
        findings.addAll(SlowdownDiagnoser.diagnoseAll(comparison));
        findings.removeAll(selectHeadline(comparison));
        return findings;
    }

    private static boolean hasDifference(List<SpeedRatio> ratios) {
        return ratios.stream().anyMatch(ratio -> !ratio.getSignificantPoints().isEmpty());
    }

    private static Finding summarizeRatios(List<SpeedRatio> ratios) {
        // Prefer differences that persist to the last shared depth.
        List<SpeedRatio> persistent = ratios.stream()
                .filter(ratio -> ratio.points().getLast().significant())
                .toList();
        List<SpeedRatio> ranked = new ArrayList<>(persistent.isEmpty() ? ratios : persistent);
        ranked.removeIf(ratio -> ratio.getSignificantPoints().isEmpty());
        ranked.sort(
                comparingDouble(ratio -> -ratio.getSignificantPoints().getLast().value()));
        return switch (ranked.size()) {
            case 0 -> new Finding.NoDifference(ratios);
            case 1 -> new Finding.Difference(ranked.getFirst());
            default -> new Finding.DifferenceRange(ranked.getFirst(), ranked.getLast(), ratios.size() - 2);
        };
    }
}
