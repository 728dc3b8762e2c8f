package depthsweep.analysis;

import static java.util.Comparator.comparingInt;
import static java.util.Objects.requireNonNull;

import depthsweep.common.SpellingSuggester;
import depthsweep.common.UserException;
import depthsweep.series.Metric;
import depthsweep.series.Point;
import depthsweep.series.RunConditions;
import depthsweep.series.Series;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The curves of any number of series, the summary of each curve, and their ratios to a baseline. */
public final class Comparison {
    /** The metrics that have summaries and ratios, in order of importance. */
    public static final List<Metric> SPEED_METRICS = List.of(Metric.TG, Metric.PP, Metric.COLD_PP);

    public static final List<Metric> FIDELITY_METRICS = List.of(Metric.KL, Metric.TOP1, Metric.RECALL);

    private final List<Series> series;
    private final int baselineIndex;
    private final Map<Metric, List<Curve>> curves = new EnumMap<>(Metric.class);
    private final XAxisMode axis;
    private final List<SpeedRatio> ratios = new ArrayList<>();
    // The hash code of a curve would read every point of its series.
    private final IdentityHashMap<Curve, CurveSummary> summaries = new IdentityHashMap<>();
    private final List<Mismatch> distributionMismatches = new ArrayList<>();

    private Comparison(List<Series> measured, int baselineIndex) {
        this.baselineIndex = baselineIndex;
        List<Series> withFidelity = new ArrayList<>();
        for (int i = 0; i < measured.size(); i++) {
            Series candidate = measured.get(i);
            List<Point> fidelityPoints = i == baselineIndex
                    ? DistributionComparison.computeNoiseFloor(candidate)
                    : DistributionComparison.compare(measured.get(baselineIndex), candidate, distributionMismatches);
            withFidelity.add(candidate.withPoints(fidelityPoints));
        }
        series = List.copyOf(withFidelity);
        for (Metric metric : Metric.values()) {
            List<Curve> metricCurves = new ArrayList<>();
            series.forEach(candidate -> metricCurves.addAll(CurveSplitter.split(candidate, metric)));
            curves.put(metric, List.copyOf(metricCurves));
        }
        boolean consistent = SPEED_METRICS.stream().map(this::getCurves).allMatch(XAxisMode::hasConsistentDepths);
        axis = consistent ? XAxisMode.DEPTH : XAxisMode.CONTEXT;
        SPEED_METRICS.forEach(metric -> getCurves(metric).forEach(this::analyzeSpeed));
    }

    private void analyzeSpeed(Curve curve) {
        if (!isBaseline(curve.series())) {
            getCurves(curve.getMetric(), getBaseline()).stream()
                    .filter(baseline -> baseline.getConcurrency() == curve.getConcurrency())
                    .min(comparingInt(baseline -> Math.abs(baseline.getProbeSize() - curve.getProbeSize())))
                    .map(baseline -> SpeedRatio.of(curve, baseline, axis))
                    .ifPresent(ratios::add);
        }
        // If each prefill has a different size, as in a server log, size affects speed more than depth does.
        if (!curve.isSinglePosition(XAxisMode.CONTEXT)
                && (curve.getMetric() != Metric.PP || curve.hasSingleProbeSize())) {
            summaries.put(curve, CurveSummary.of(curve, axis));
        }
    }

    /**
     * Numbers series with duplicate names. {@code series} may be empty, as when every variant of a sweep failed.
     *
     * @param baselineName null selects the first series
     */
    public static Comparison of(List<Series> series, @Nullable String baselineName) {
        Map<String, Series> byName = new LinkedHashMap<>();
        for (Series candidate : series) {
            String name = candidate.name();
            for (int suffix = 2; byName.containsKey(name); suffix++) {
                name = candidate.name() + " (" + suffix + ")";
            }
            byName.put(name, candidate.withName(name));
        }
        List<String> names = List.copyOf(byName.keySet());
        if (baselineName != null && !names.contains(baselineName)) {
            throw new UserException("--baseline '" + baselineName + "' matches no series."
                    + SpellingSuggester.formatSuggestion(baselineName, names) + " Use one of: "
                    + String.join(", ", names) + ".");
        }
        return new Comparison(List.copyOf(byName.values()), baselineName == null ? 0 : names.indexOf(baselineName));
    }

    public List<Series> series() {
        return series;
    }

    /** Returns every series except the baseline. */
    List<Series> listCandidates() {
        return series.stream().filter(candidate -> !isBaseline(candidate)).toList();
    }

    public Series getBaseline() {
        return series.get(baselineIndex);
    }

    public boolean isBaseline(Series candidate) {
        return candidate.name().equals(getBaseline().name());
    }

    List<Mismatch> distributionMismatches() {
        return distributionMismatches;
    }

    /** Whether {@code curve} compares the baseline with its own repeats. */
    public boolean isNoiseFloor(Curve curve) {
        return (curve.getMetric() == Metric.KL || curve.getMetric() == Metric.TOP1)
                && isBaseline(curve.series())
                && !curve.series().fidelityResults().isEmpty();
    }

    public boolean hasNoiseFloor() {
        return getCurves(Metric.KL).stream().anyMatch(this::isNoiseFloor);
    }

    public XAxisMode axis() {
        return axis;
    }

    public List<Curve> getCurves(Metric metric) {
        return requireNonNull(curves.get(metric));
    }

    public List<Curve> getCurves(Metric metric, Series owner) {
        return getCurves(metric).stream()
                .filter(curve -> curve.series().name().equals(owner.name()))
                .toList();
    }

    public List<SpeedRatio> getRatios(Metric metric) {
        return ratios.stream().filter(ratio -> ratio.getMetric() == metric).toList();
    }

    /** Returns the decode ratios, then the cached prefill ratios, or the cold ones if there are no cached ones. */
    public List<SpeedRatio> getRatios(Series owner) {
        List<SpeedRatio> ownRatios = new ArrayList<>(ratios);
        ownRatios.removeIf(ratio -> !ratio.curve().series().name().equals(owner.name()));
        if (ownRatios.stream().anyMatch(ratio -> ratio.getMetric() == Metric.PP)) {
            ownRatios.removeIf(ratio -> ratio.getMetric() == Metric.COLD_PP);
        }
        return ownRatios;
    }

    /** Empty if {@code curve} has a single depth or is not a speed. */
    public Optional<CurveSummary> findSummary(Curve curve) {
        return Optional.ofNullable(summaries.get(curve));
    }

    public Optional<Cliff> findCliff(Curve curve) {
        return findSummary(curve).map(CurveSummary::cliff);
    }

    /** Whether some series has cold prefill speeds but no cached ones. */
    public boolean needsColdPrefill() {
        return getCurves(Metric.COLD_PP).stream()
                .anyMatch(curve -> getCurves(Metric.PP, curve.series()).isEmpty());
    }

    /** Returns the speed metrics that the headline and the summary tables show. */
    public List<Metric> getPrimarySpeedMetrics() {
        return SPEED_METRICS.stream()
                .filter(metric -> !getCurves(metric).isEmpty() && (metric != Metric.COLD_PP || needsColdPrefill()))
                .toList();
    }

    /** Returns the distinct non-null values of {@code condition} over all series. */
    public <T> List<T> listDistinctValues(Function<RunConditions, @Nullable T> condition) {
        return series.stream()
                .<T>flatMap(candidate -> Stream.ofNullable(condition.apply(candidate.conditions())))
                .distinct()
                .toList();
    }
}
