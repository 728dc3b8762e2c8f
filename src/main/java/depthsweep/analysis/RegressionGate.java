package depthsweep.analysis;

import depthsweep.series.Series;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** The regression check of {@code --fail-below}. Every series except the baseline is a candidate. */
public final class RegressionGate {
    /** The maximum probability that noise alone fails any of a comparison's range checks. */
    private static final double RANGE_ERROR_RATE = 0.05;

    private RegressionGate() {}

    /**
     * Returns a result for each pooled ratio, and for each other check that failed.
     *
     * @param unmeasuredNames the candidates that have no measurements, and so are not in {@code comparison}
     */
    public static List<GateCheck> check(Comparison comparison, List<String> unmeasuredNames, double minRatio) {
        List<Series> candidates = comparison.listCandidates();
        if (candidates.isEmpty() && unmeasuredNames.isEmpty()) {
            return List.of(new GateCheck.NoCandidate());
        }
        List<GateCheck> checks = new ArrayList<>();
        List<SpeedRatio> ratios = candidates.stream()
                .flatMap(candidate -> comparison.getRatios(candidate).stream())
                .toList();
        for (SpeedRatio ratio : ratios) {
            checks.add(new GateCheck.PooledRatio(ratio, minRatio));
            RangeCheck.findRegression(ratio, minRatio, RANGE_ERROR_RATE / ratios.size())
                    .ifPresent(checks::add);
        }
        for (Series candidate : candidates) {
            var coverage = new CoverageCheck(comparison, candidate);
            Set<GateCheck> gaps = new LinkedHashSet<>(coverage.findGaps(comparison.getBaseline()));
            gaps.addAll(coverage.findPlanGaps());
            checks.addAll(gaps);
        }
        unmeasuredNames.forEach(name -> checks.add(new GateCheck.Unmeasured(name)));
        if (checks.stream().allMatch(GateCheck::hasPassed)) {
            candidates.forEach(series -> checkComparable(comparison, series).ifPresent(checks::add));
        }
        return List.copyOf(checks);
    }

    /** The gate must not pass only because something could not be checked. */
    private static Optional<GateCheck> checkComparable(Comparison comparison, Series candidate) {
        if (comparison.getRatios(candidate).isEmpty()) {
            return Optional.of(new GateCheck.NoOverlap(candidate.name()));
        }
        var coverage = new CoverageCheck(comparison, comparison.getBaseline());
        List<GateCheck> gaps = coverage.findGaps(candidate);
        // A complete baseline may end earlier than the candidate, because a smaller context fitted.
        return gaps.isEmpty() || coverage.findPlanGaps().isEmpty()
                ? Optional.empty()
                : Optional.of(new GateCheck.BaselineGap(candidate.name(), gaps.getFirst()));
    }
}
