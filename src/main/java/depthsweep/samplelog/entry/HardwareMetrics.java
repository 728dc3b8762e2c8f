package depthsweep.samplelog.entry;

import com.fasterxml.jackson.annotation.JsonProperty;
import org.jspecify.annotations.Nullable;

/**
 * Hardware metrics during one request. An unavailable metric is null.
 *
 * @param minFreeMib the minimum free memory on any one GPU
 * @param residentMib the resident memory of the server and its child processes
 */
public record HardwareMetrics(
        @JsonProperty("minFreeMib") @Nullable Double minFreeMib,
        @JsonProperty("meanPowerW") @Nullable Double meanPowerW,
        @JsonProperty("meanUtilizationPct") @Nullable Double meanUtilizationPct,
        @JsonProperty("peakTemperatureC") @Nullable Double peakTemperatureC,
        @JsonProperty("residentMib") @Nullable Double residentMib) {}
