package depthsweep.samplelog.entry;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The hardware that a local server runs on. It holds no host or user name. */
public record HostInfo(
        @JsonProperty("os") String os,
        @JsonProperty("cpu") @Nullable String cpu,
        @JsonProperty("cores") int cores,
        @JsonProperty("ramMib") @Nullable Long ramMib,
        @JsonProperty("gpus") List<Gpu> gpus) {
    public record Gpu(
            @JsonProperty("name") String name,
            @JsonProperty("vramMib") @Nullable Double vramMib,
            @JsonProperty("driver") @Nullable String driver) {}

    public HostInfo {
        gpus = List.copyOf(gpus);
    }

    /** The GPU names, or the CPU if there is no GPU. */
    public String describe() {
        return gpus.isEmpty()
                ? requireNonNullElse(cpu, "unknown CPU") + ", " + cores + " cores"
                : gpus.stream().map(Gpu::name).collect(Collectors.joining(" + "));
    }
}
