package depthsweep.telemetry;

import depthsweep.samplelog.entry.HostInfo;
import java.time.Duration;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * One sample of one GPU.
 *
 * @param index the GPU's index in PCI bus order
 */
record GpuSample(
        int index,
        String uuid,
        HostInfo.Gpu card,
        @Nullable Double usedMib,
        @Nullable Double freeMib,
        @Nullable Double utilizationPct,
        @Nullable Double temperatureC,
        @Nullable Double powerW) {
    static final Duration INTERVAL = Duration.ofMillis(200);
    private static final Pattern PLAIN_NUMBER = Pattern.compile("\\d+(?:\\.\\d+)?");

    /** Returns null for a placeholder such as [N/A]. */
    static @Nullable Double parseNumber(String text) {
        return PLAIN_NUMBER.matcher(text.strip()).matches() ? Double.valueOf(text) : null;
    }
}
