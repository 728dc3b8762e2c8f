package depthsweep.analysis;

import depthsweep.series.Coverage;
import depthsweep.series.Metric;
import depthsweep.series.Point;
import depthsweep.series.Series;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Finds the speeds that a series should have but lacks. */
record CoverageCheck(Comparison comparison, Series series) {
    /** Checks that a sweep has its planned tg, and that it finished with a valid speed at each depth. */
    List<GateCheck> findPlanGaps() {
        Coverage coverage = series.coverage();
        List<GateCheck> gaps = new ArrayList<>();
        boolean plannedTg = coverage != null && coverage.speedMetrics().contains(Metric.TG);
        if (plannedTg && comparison.getCurves(Metric.TG, series).isEmpty()) {
            gaps.add(new GateCheck.MissingMetric(series.name(), Metric.TG, 1, List.of()));
        }
        if (coverage != null && !coverage.complete()) {
            gaps.add(new GateCheck.Incomplete(series.name()));
        }
        return gaps;
    }

    /** Lists what {@code reference} measured and the series did not, except what the series' own plan excluded. */
    List<GateCheck> findGaps(Series reference) {
        Metric prefill = comparison.getCurves(Metric.PP, reference).isEmpty() ? Metric.COLD_PP : Metric.PP;
        Coverage coverage = series.coverage();
        return Stream.of(Metric.TG, prefill)
                .flatMap(metric -> comparison.getCurves(metric, reference).stream())
                .map(curve -> coverage == null ? findImportedGap(curve) : findPlannedGap(curve, coverage))
                .flatMap(Optional::stream)
                .toList();
    }

    /** An imported series has no plan, so it must reach the reference's maximum depth, at any step size. */
    private Optional<GateCheck> findImportedGap(Curve reference) {
        List<Point> points = listEquivalentMetrics(reference).stream()
                .flatMap(metric -> Curve.streamPoints(listMatchingCurves(reference, metric)))
                .toList();
        if (points.isEmpty()) {
            return reportMissing(reference, List.of());
        }
        Point last = reference.getLast();
        // Tools label the same context with different depths. A curve over prompt sizes has depth 0 throughout.
        boolean reachesEnd = points.stream()
                .anyMatch(point -> Curve.isAtLeast(point.context(), last.context())
                        || (last.depth() > 0 && Curve.isAtLeast(point.depth(), last.depth())));
        boolean differsOnlyInProbe = last.depth() == 0 && reference.points().size() == 1;
        return reachesEnd || differsOnlyInProbe
                ? Optional.empty()
                : Optional.of(new GateCheck.EndsEarly(series.name(), reference));
    }

    private Optional<GateCheck> findPlannedGap(Curve reference, Coverage coverage) {
        if (!coverage.concurrencies().contains(reference.getConcurrency())
                || listEquivalentMetrics(reference).stream().noneMatch(coverage.speedMetrics()::contains)) {
            return Optional.empty();
        }
        NavigableSet<Integer> referenceDepths = getDepths(reference);
        // Cold prefill is no substitute if a prefix cache was planned and the reference had a working one.
        boolean requiresCache = reference.getMetric() == Metric.PP
                && coverage.speedMetrics().contains(Metric.PP)
                && referenceDepths.last() > 0;
        List<Metric> metrics = listEquivalentMetrics(reference);
        List<Curve> curves = listMatchingCurves(reference, metrics.getFirst());
        if (curves.isEmpty() && !requiresCache) {
            curves = listMatchingCurves(reference, metrics.getLast());
        }
        if (curves.isEmpty()) {
            return reportMissing(reference, List.of());
        }
        var measuredDepths = curves.stream().map(CoverageCheck::getDepths).toList();
        Coverage referenceCoverage = reference.series().coverage();
        Set<Integer> referenceGaps = new HashSet<>(referenceCoverage == null ? List.of() : referenceCoverage.depths());
        referenceGaps.removeAll(referenceDepths);
        List<Integer> missingDepths = coverage.depths().stream()
                .filter(depth -> depth >= referenceDepths.first() && depth <= referenceDepths.last())
                .filter(depth -> !referenceGaps.contains(depth))
                .filter(depth -> measuredDepths.stream().anyMatch(depths -> !depths.contains(depth)))
                .toList();
        return missingDepths.isEmpty() ? Optional.empty() : reportMissing(reference, missingDepths);
    }

    private static NavigableSet<Integer> getDepths(Curve curve) {
        return new TreeSet<>(curve.points().stream().map(Point::depth).toList());
    }

    private List<Curve> listMatchingCurves(Curve reference, Metric metric) {
        return comparison.getCurves(metric, series).stream()
                .filter(curve -> curve.getConcurrency() == reference.getConcurrency())
                .toList();
    }

    private static List<Metric> listEquivalentMetrics(Curve reference) {
        return reference.getMetric() == Metric.TG ? List.of(Metric.TG) : List.of(Metric.PP, Metric.COLD_PP);
    }

    private Optional<GateCheck> reportMissing(Curve reference, List<Integer> depths) {
        return Optional.of(
                new GateCheck.MissingMetric(series.name(), reference.getMetric(), reference.getConcurrency(), depths));
    }
}
