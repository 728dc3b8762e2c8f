package depthsweep.samplelog.entry;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonTypeName;
import depthsweep.plan.Plan;
import java.time.Instant;

/** The first line of a sample log. Secrets and home directories in {@code plan} are redacted. */
@JsonTypeName("sweep")
public record SweepHeader(
        @JsonProperty("format") int format,
        @JsonProperty("toolVersion") String toolVersion,
        @JsonProperty("startedAt") Instant startedAt,
        @JsonProperty("name") String name,
        @JsonProperty("plan") Plan plan)
        implements SampleLogEntry {
    public static final int CURRENT_FORMAT = 3;
}
