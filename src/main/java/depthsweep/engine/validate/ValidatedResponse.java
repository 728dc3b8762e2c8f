package depthsweep.engine.validate;

import static java.util.Objects.requireNonNullElse;

import depthsweep.samplelog.entry.Fault;
import depthsweep.samplelog.entry.HardwareMetrics;
import depthsweep.samplelog.entry.Measurement;
import depthsweep.samplelog.entry.OutputStats;
import depthsweep.samplelog.entry.RequestTiming;
import depthsweep.samplelog.entry.Sample;
import depthsweep.samplelog.entry.SampleId;
import depthsweep.samplelog.entry.TokenCounts;
import depthsweep.samplelog.entry.Validation;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The parts of a sample that are derived from its response. */
public record ValidatedResponse(TokenCounts counts, RequestTiming timing, OutputStats output, Validation validation) {
    public boolean isUsable() {
        return validation.isUsable();
    }

    public boolean hasValidPrefill() {
        return validation.faults().stream().noneMatch(Fault::invalidatesPrefill);
    }

    public boolean hasCachedCount() {
        return counts.cached() != null;
    }

    /** The server's count, which a usable response always has; otherwise 0. */
    public int getPromptTokens() {
        return requireNonNullElse(counts.prompt(), 0);
    }

    public ValidatedResponse withFaults(List<Fault> faults, @Nullable String detail) {
        return new ValidatedResponse(counts, timing, output, new Validation(faults, detail));
    }

    /** Keeps only the first fault that invalidates the whole sample. */
    public ValidatedResponse withFatalFault(Fault fault, String detail) {
        return isUsable() ? withFaults(List.of(fault), detail) : this;
    }

    public ValidatedResponse withAddedFault(Fault fault, String detail) {
        return withFaults(validation.withFault(fault).faults(), detail);
    }

    public ValidatedResponse withoutFault(Fault fault) {
        return withFaults(
                validation.faults().stream().filter(other -> other != fault).toList(), validation.detail());
    }

    public ValidatedResponse withoutProcessedCount() {
        var known = new TokenCounts(
                counts.prompt(), counts.cached(), null, counts.generated(), counts.drafted(), counts.accepted());
        return new ValidatedResponse(known, timing, output, validation);
    }

    public Sample toSample(SampleId id, @Nullable HardwareMetrics hardware) {
        return new Sample(id, new Measurement(counts, timing, output, hardware), validation);
    }
}
