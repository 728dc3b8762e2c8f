package depthsweep.samplelog.entry;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonTypeName;
import java.time.Instant;

/** A server process that depthsweep started, stored immediately so that {@code resume} can terminate an orphan. */
@JsonTypeName("launch")
public record ProcessStart(
        @JsonProperty("variant") String variant,
        @JsonProperty("pid") long pid,
        @JsonProperty("processStartedAt") Instant processStartedAt)
        implements SampleLogEntry.VariantEntry {}
