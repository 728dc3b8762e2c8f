package depthsweep.samplelog.entry;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonTypeName;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One request. Its three parts are stored as one flat JSON object. */
@JsonTypeName("sample")
public record Sample(
        @JsonUnwrapped SampleId id,
        @JsonUnwrapped Measurement measurement,
        @JsonUnwrapped Validation validation) implements SampleLogEntry.VariantEntry {

    public enum Role {
        /** Extends the cached prefix to the depth. */
        @JsonProperty("FILL")
        FILL,
        /** Verifies a restored snapshot. Later samples use that cache, until one is prefilled from position 0. */
        @JsonProperty("RESTORE")
        RESTORE,
        /** For llama-benchy's ctx_ rows: the prefix alone, then tg tokens. */
        @JsonProperty("CONTEXT")
        CONTEXT,
        @JsonProperty("PROBE")
        PROBE,
        /** The first depth, measured again at the end. */
        @JsonProperty("DRIFT")
        DRIFT
    }

    /** Reads the flat object directly. Jackson would buffer unwrapped fields, which doubles the parsing time. */
    @JsonCreator
    static Sample fromJson(
            @JsonProperty("variant") String variant,
            @JsonProperty("launch") int launch,
            @JsonProperty("round") int round,
            @JsonProperty("role") Role role,
            @JsonProperty("spot") TestCase testCase,
            @JsonProperty("run") int run,
            @JsonProperty("attempt") int attempt,
            @JsonProperty("client") int client,
            @JsonProperty("counts") TokenCounts counts,
            @JsonProperty("timing") RequestTiming timing,
            @JsonProperty("output") OutputStats output,
            @JsonProperty("readings") @Nullable HardwareMetrics hardware,
            @JsonProperty("faults") List<Fault> faults,
            @JsonProperty("detail") @Nullable String detail) {
        var id = new SampleId(variant, launch, round, role, testCase, run, attempt, client);
        return new Sample(id, new Measurement(counts, timing, output, hardware), new Validation(faults, detail));
    }

    @Override
    public String variant() {
        return id.variant();
    }

    public Role role() {
        return id.role();
    }

    public TestCase testCase() {
        return id.testCase();
    }

    public TokenCounts counts() {
        return measurement.counts();
    }

    public RequestTiming timing() {
        return measurement.timing();
    }

    public OutputStats output() {
        return measurement.output();
    }

    public List<Fault> faults() {
        return validation.faults();
    }

    public Sample withFault(Fault fault) {
        return new Sample(id, measurement, validation.withFault(fault));
    }

    public boolean isValid() {
        return faults().isEmpty();
    }

    public boolean isUsable() {
        return validation.isUsable();
    }
}
