package depthsweep.report;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Report settings that are not in the sample log.
 *
 * @param totalTimeSeries whether JSON includes each run's throughput over time
 * @param requestTimeSeries whether JSON includes each request's throughput over time
 * @param hfId overrides the LocalMaxxing field inferred from the sweep, as do the remaining components
 */
public record ReportOptions(
        boolean totalTimeSeries,
        boolean requestTimeSeries,
        @Nullable String hfId,
        @Nullable String quantization,
        @Nullable String engine,
        Map<String, Object> hardware) {
    public static final ReportOptions NONE = new ReportOptions(false, false, null, null, null, Map.of());
}
