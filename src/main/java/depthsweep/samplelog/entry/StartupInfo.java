package depthsweep.samplelog.entry;

import com.fasterxml.jackson.annotation.JsonProperty;
import depthsweep.common.FileNames;
import depthsweep.common.ShellQuoting;
import depthsweep.redact.PlanRedactor;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The startup of a server that depthsweep launched.
 *
 * @param command as executed, with a placeholder for each value that is not allowlisted
 * @param kvInUse the cache types in the server log, which a fork may have substituted
 * @param kvWarnings sentences on how the cache or the context size differs from the requested one
 * @param gpuBefore the GPUs before the process started
 */
public record StartupInfo(
        @JsonProperty("command") List<String> command,
        @JsonProperty("kvInUse") @Nullable String kvInUse,
        @JsonProperty("kvCaveats") List<String> kvWarnings,
        @JsonProperty("kvMib") @Nullable Double kvMib,
        @JsonProperty("computeMib") @Nullable Double computeMib,
        @JsonProperty("gpuBefore") @Nullable GpuState gpuBefore) {
    public StartupInfo {
        command = List.copyOf(new PlanRedactor().redactCommand(command));
        kvWarnings = List.copyOf(kvWarnings);
    }

    /** The command on one line, with file names in place of paths. */
    public String formatShareableCommand() {
        return command.stream()
                .map(FileNames::stripDirectory)
                .map(ShellQuoting::quote)
                .collect(Collectors.joining(" "));
    }
}
