package depthsweep.samplelog.entry;

import com.fasterxml.jackson.annotation.JsonProperty;
import org.jspecify.annotations.Nullable;

/** All local GPUs at one instant: total memory and power, and the maximum temperature. */
public record GpuState(
        @JsonProperty("usedMib") @Nullable Double usedMib,
        @JsonProperty("freeMib") @Nullable Double freeMib,
        @JsonProperty("powerW") @Nullable Double powerW,
        @JsonProperty("temperatureC") @Nullable Double temperatureC) {}
