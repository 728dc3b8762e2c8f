package depthsweep.samplelog.entry;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A request's faults. {@code detail} is the server's message, or the counts, that explain them. */
public record Validation(
        @JsonProperty("faults") List<Fault> faults,
        @JsonProperty("detail") @Nullable String detail) {
    public static final Validation VALID = new Validation(List.of(), null);

    public Validation {
        faults = List.copyOf(faults);
    }

    public Validation withFault(Fault fault) {
        return new Validation(Stream.concat(faults.stream(), Stream.of(fault)).toList(), detail);
    }

    /** Whether at least one phase may be valid. */
    public boolean isUsable() {
        return faults.isEmpty() || faults.stream().noneMatch(Fault::invalidatesSample);
    }
}
