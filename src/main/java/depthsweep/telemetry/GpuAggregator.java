package depthsweep.telemetry;

import static java.util.stream.Collectors.groupingBy;

import depthsweep.samplelog.entry.GpuState;
import depthsweep.samplelog.entry.HardwareMetrics;
import java.util.Collection;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/** Aggregates the samples of several GPUs. A sum is null if any GPU lacks the value. */
final class GpuAggregator {
    private GpuAggregator() {}

    static @Nullable GpuState aggregateState(List<GpuSample> gpus) {
        GpuState state = new GpuState(
                sum(gpus, GpuSample::usedMib),
                sum(gpus, GpuSample::freeMib),
                sum(gpus, GpuSample::powerW),
                reduce(gpus, GpuSample::temperatureC, DoubleSummaryStatistics::getMax));
        return state.equals(new GpuState(null, null, null, null)) ? null : state;
    }

    static @Nullable HardwareMetrics aggregateMetrics(List<GpuSample> samples, @Nullable Double residentMib) {
        var gpus = samples.stream().collect(groupingBy(GpuSample::index)).values();
        Double utilization =
                sum(gpus, gpu -> reduce(gpu, GpuSample::utilizationPct, DoubleSummaryStatistics::getAverage));
        HardwareMetrics metrics = new HardwareMetrics(
                reduce(samples, GpuSample::freeMib, DoubleSummaryStatistics::getMin),
                sum(gpus, gpu -> reduce(gpu, GpuSample::powerW, DoubleSummaryStatistics::getAverage)),
                utilization == null ? null : utilization / gpus.size(),
                reduce(samples, GpuSample::temperatureC, DoubleSummaryStatistics::getMax),
                residentMib);
        return metrics.equals(new HardwareMetrics(null, null, null, null, null)) ? null : metrics;
    }

    private static <T> @Nullable Double sum(Collection<T> gpus, Function<T, @Nullable Double> getter) {
        boolean isComplete = gpus.stream().allMatch(gpu -> getter.apply(gpu) != null);
        return isComplete ? reduce(gpus, getter, DoubleSummaryStatistics::getSum) : null;
    }

    /** Ignores null values, and returns null if there are no others. */
    private static <T> @Nullable Double reduce(
            Collection<T> items,
            Function<T, @Nullable Double> getter,
            ToDoubleFunction<DoubleSummaryStatistics> reducer) {
        var statistics = new DoubleSummaryStatistics();
        items.stream().map(getter).filter(Objects::nonNull).forEach(statistics::accept);
        return statistics.getCount() == 0 ? null : reducer.applyAsDouble(statistics);
    }
}
