package depthsweep.metrics;

import depthsweep.samplelog.entry.Fault;
import depthsweep.samplelog.entry.GpuState;
import depthsweep.samplelog.entry.Sample;
import depthsweep.samplelog.entry.SessionInfo;
import depthsweep.samplelog.entry.StartupInfo;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Sums and means over one variant's probes at all depths. A value that no probe reported is null. */
public final class VariantTotals {
    private final List<Sample> probes;
    private final List<Sample> usableProbes;
    private final VariantResult result;

    public VariantTotals(VariantResult result) {
        this.result = result;
        probes = result.listSamples(Sample.Role.PROBE);
        usableProbes = probes.stream().filter(Sample::isUsable).toList();
    }

    public int countProbes() {
        return probes.size();
    }

    public long countValidProbes() {
        return probes.stream().filter(Sample::isValid).count();
    }

    public @Nullable Double computeMean(Function<Sample, @Nullable Double> getter) {
        return computeMean(usableProbes, getter);
    }

    /** Over the runs selected for {@code phase}, which excludes stalled runs that were replaced. */
    public @Nullable Double computeMean(Phase phase, Function<Sample, @Nullable Double> getter) {
        List<Sample> samples = result.getCells().stream()
                .filter(cell -> !cell.contextLoad())
                .flatMap(cell -> Lists.flatten(cell.getRuns(phase)).stream())
                .toList();
        return computeMean(samples, getter);
    }

    private static @Nullable Double computeMean(List<Sample> samples, Function<Sample, @Nullable Double> getter) {
        List<Double> values = Lists.mapNonNull(samples, getter);
        return values.isEmpty() ? null : values.stream().collect(Collectors.averagingDouble(Double::doubleValue));
    }

    public @Nullable Long computeSum(Function<Sample, @Nullable Integer> getter) {
        List<Integer> values = Lists.mapNonNull(usableProbes, getter);
        return values.isEmpty() ? null : values.stream().collect(Collectors.summingLong(Integer::longValue));
    }

    public @Nullable InterTokenLatency computeTokenLatency() {
        return InterTokenLatency.of(usableProbes);
    }

    /** The number of requests of any role with each fault. */
    public Map<Fault, Long> countFaults() {
        return result.getSamples().stream()
                .flatMap(sample -> sample.faults().stream())
                .collect(Collectors.groupingBy(fault -> fault, TreeMap::new, Collectors.counting()));
    }

    /** The VRAM that the server had allocated when it became ready. */
    public @Nullable Double computeServerVramMib() {
        Optional<SessionInfo> session = Optional.ofNullable(result.getSession());
        Optional<GpuState> before = session.map(SessionInfo::startup).map(StartupInfo::gpuBefore);
        Double beforeMib = before.map(GpuState::usedMib).orElse(null);
        Double readyMib =
                session.map(SessionInfo::gpuReady).map(GpuState::usedMib).orElse(null);
        return beforeMib == null || readyMib == null ? null : readyMib - beforeMib;
    }
}
