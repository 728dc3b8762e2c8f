package depthsweep.metrics;

import static depthsweep.metrics.RequestMetrics.computeTotalDecodeRate;
import static depthsweep.metrics.RequestMetrics.computeTotalPrefillRate;
import static depthsweep.metrics.RequestMetrics.getDecodeInterval;
import static java.util.Objects.requireNonNullElse;

import depthsweep.samplelog.entry.Fault;
import depthsweep.samplelog.entry.Sample;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The two phases of a request, each of which has a rate and a table row. */
public enum Phase {
    PREFILL,
    DECODE;

    /** The batch's total rate in tokens per second. */
    public @Nullable Double computeRate(List<Sample> batch) {
        return this == PREFILL ? computeTotalPrefillRate(batch) : computeTotalDecodeRate(batch);
    }

    boolean isInvalidatedBy(Fault fault) {
        return this == PREFILL ? fault.invalidatesPrefill() : fault.invalidatesDecode();
    }

    boolean isInvalidatedByAny(List<Fault> faults) {
        return !faults.isEmpty() && faults.stream().anyMatch(this::isInvalidatedBy);
    }

    public boolean isValidIn(Sample sample) {
        return this == PREFILL ? !isInvalidatedByAny(sample.faults()) : getDecodeInterval(sample) != null;
    }

    double countTokens(List<Sample> batch) {
        return batch.stream()
                .map(Sample::counts)
                .mapToDouble(counts -> requireNonNullElse(this == PREFILL ? counts.processed() : counts.generated(), 0))
                .sum();
    }
}
