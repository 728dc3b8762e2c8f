package depthsweep.samplelog.entry;

import com.fasterxml.jackson.annotation.JsonProperty;
import org.jspecify.annotations.Nullable;

public record Measurement(
        @JsonProperty("counts") TokenCounts counts,
        @JsonProperty("timing") RequestTiming timing,
        @JsonProperty("output") OutputStats output,
        @JsonProperty("readings") @Nullable HardwareMetrics hardware) {}
