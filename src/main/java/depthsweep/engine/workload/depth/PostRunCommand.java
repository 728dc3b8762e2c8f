package depthsweep.engine.workload.depth;

import depthsweep.common.MessageSink;
import depthsweep.common.UserException;
import depthsweep.plan.Settings;
import java.io.BufferedReader;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.apache.commons.lang3.SystemUtils;

/** Runs llama-benchy's {@code --post-run-cmd}, a user-supplied shell command, after every timed request. */
final class PostRunCommand {
    private static final Duration RELAY_TIMEOUT = Duration.ofMillis(200);

    private PostRunCommand() {}

    private static void forwardErrors(Process process, MessageSink messages) {
        try (BufferedReader errorReader = process.errorReader()) {
            for (String line = errorReader.readLine(); line != null; line = errorReader.readLine()) {
                messages.print(line);
            }
        } catch (IOException _) {
            // The stream was closed when the process was destroyed.
        }
    }

    static void runIfConfigured(Settings settings, MessageSink messages) throws InterruptedException {
        String commandLine = settings.cache().postRunCommand();
        if (commandLine == null) {
            return;
        }
        try {
            // Its standard output would mix with the result on ours.
            List<String> shell = SystemUtils.IS_OS_WINDOWS ? List.of("cmd", "/c") : List.of("sh", "-c");
            Process process = new ProcessBuilder(shell.getFirst(), shell.getLast(), commandLine)
                    .redirectInput(ProcessBuilder.Redirect.INHERIT)
                    .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                    .start();
            // The message sink redacts keys and home paths. A background child process may keep the stream open.
            Thread relayThread = Thread.ofVirtual().start(() -> forwardErrors(process, messages));
            try {
                int exitStatus = process.waitFor();
                boolean _ = relayThread.join(RELAY_TIMEOUT);
                if (exitStatus != 0) {
                    messages.print("--post-run-cmd exited with status " + exitStatus + ".");
                }
            } finally {
                process.destroy();
            }
        } catch (IOException e) {
            throw new UserException(
                    "Cannot start a shell for --post-run-cmd: " + e.getMessage() + ". Omit --post-run-cmd.", e);
        }
    }
}
