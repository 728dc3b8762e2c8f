package depthsweep.telemetry;

import java.util.List;
import java.util.Map;

/**
 * A server process on this machine.
 *
 * @param environment empty if it is not readable, as for another user's process
 * @param workingDirectory empty if it is not readable
 */
public record LocalProcess(
        ProcessHandle handle, List<String> arguments, Map<String, String> environment, String workingDirectory) {}
