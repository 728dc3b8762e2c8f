package depthsweep.launch;

import depthsweep.plan.ServerTarget;
import java.nio.file.Path;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * A server to start.
 *
 * @param contextPerSlot the tokens that the deepest probe needs
 * @param minContextPerSlot the smallest fallback if {@code contextPerSlot} does not fit in memory
 * @param slotCount the number of concurrent requests
 * @param logFile opened for appending
 * @param redactor removes secrets from each log line before it is stored or shown
 * @param slotSavePath the directory in which the server saves slots
 */
public record LaunchRequest(
        ServerTarget.Launched target,
        int contextPerSlot,
        int minContextPerSlot,
        int slotCount,
        Path logFile,
        UnaryOperator<String> redactor,
        @Nullable Path slotSavePath) {}
