package depthsweep.analysis;

import depthsweep.analysis.SpeedRatio.RatioPoint;
import depthsweep.samplelog.entry.FidelityResult.WarningCode;
import depthsweep.series.Estimate;
import depthsweep.series.Metric;
import depthsweep.series.Point;
import depthsweep.series.RunConditions;
import depthsweep.series.Series;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** One series' decode speed, KV cache size and fidelity, relative to the baseline. */
public record FidelityTradeOff(Comparison comparison, Series series) {
    /** Returns one for each series that has a fidelity metric, including the baseline. */
    public static List<FidelityTradeOff> listAll(Comparison comparison) {
        return comparison.series().stream()
                .map(series -> new FidelityTradeOff(comparison, series))
                .filter(tradeOff -> tradeOff.hasMetric(Metric.KL) || tradeOff.hasMetric(Metric.RECALL))
                .toList();
    }

    public boolean hasMetric(Metric metric) {
        return poolAllDepths(metric) != null;
    }

    public @Nullable Estimate poolAllDepths(Metric metric) {
        return poolSharedDepths(metric, series, series);
    }

    /** Pools the values of {@code source} at the depths where {@code other} also has {@code metric}. */
    public static @Nullable Estimate poolSharedDepths(Metric metric, Series source, Series other) {
        Set<Integer> depths = other.getPoints(metric).stream().map(Point::depth).collect(Collectors.toSet());
        List<Double> values = source.getPoints(metric).stream()
                .filter(point -> depths.contains(point.depth()))
                .flatMap(point -> point.statistic().values().stream())
                .toList();
        return values.isEmpty() ? null : Estimate.of(metric, values);
    }

    /** Returns the ratio at the last shared depth. */
    public Optional<RatioPoint> findDecodeRatio() {
        return comparison.getRatios(series).stream()
                .filter(ratio -> ratio.getMetric() == Metric.TG)
                .findFirst()
                .map(ratio -> ratio.points().getLast());
    }

    /** Requires equal context sizes, because a sliding-window cache is not proportional to the context. */
    public Optional<Double> findKvSizeRatio() {
        RunConditions baseline = comparison.getBaseline().conditions();
        Double baselineMib = baseline.kvMib();
        boolean sameContext = Objects.equals(series.conditions().context(), baseline.context());
        return sameContext && baselineMib != null && baselineMib != 0
                ? Optional.ofNullable(series.conditions().kvMib()).map(mib -> mib / baselineMib)
                : Optional.empty();
    }

    /** Whether the model was unable to do the recall task, although the baseline could. */
    public boolean hasLostRecall() {
        return series.fidelityResults().stream().anyMatch(result -> result.hasWarning(WarningCode.UNABLE))
                && !comparison.getBaseline().getPoints(Metric.RECALL).isEmpty();
    }
}
