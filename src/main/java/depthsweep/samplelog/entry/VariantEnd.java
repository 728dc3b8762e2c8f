package depthsweep.samplelog.entry;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonTypeName;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How a variant's run ended. A killed process writes none.
 *
 * @param depth the depth at which it stopped; null if it completed or measured nothing
 * @param reason a sentence for the report
 * @param notableLines the server log's warnings and errors
 */
@JsonTypeName("ending")
public record VariantEnd(
        @JsonProperty("variant") String variant,
        @JsonProperty("outcome") Outcome outcome,
        @JsonProperty("depth") @Nullable Integer depth,
        @JsonProperty("reason") @Nullable String reason,
        @JsonProperty("notableLines") List<String> notableLines,
        @JsonProperty("gpuAfter") @Nullable GpuState gpuAfter)
        implements SampleLogEntry.VariantEntry {

    public enum Outcome {
        @JsonProperty("COMPLETE")
        COMPLETE,
        /** A depth range exceeded a context size that was not known in advance. This is not a failure. */
        @JsonProperty("CONTEXT_FULL")
        CONTEXT_FULL,
        @JsonProperty("FAILED")
        FAILED,
        @JsonProperty("INTERRUPTED")
        INTERRUPTED
    }

    public VariantEnd {
        notableLines = List.copyOf(notableLines);
    }
}
