package depthsweep.launch;

import static java.util.Objects.requireNonNullElse;

import depthsweep.common.UserException;
import depthsweep.samplelog.entry.GpuState;
import depthsweep.samplelog.entry.StartupInfo;
import depthsweep.server.dialect.Dialects;
import depthsweep.server.startup.StartupLog;
import depthsweep.serverlog.LogSummary;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;
import org.apache.commons.io.FileUtils;
import org.apache.commons.io.IOUtils;
import org.jspecify.annotations.Nullable;

/** A server that depthsweep started. Closing it, or JVM shutdown, stops the server and its descendants. */
public final class ServerProcess implements AutoCloseable {
    private static final Duration EXIT_TIMEOUT = Duration.ofMillis(500);
    private static final int SIGKILL_STATUS = 137;
    /** Unix signals, then Windows status codes. */
    private static final Map<Integer, String> EXIT_STATUS_NAMES = Map.ofEntries(
            Map.entry(130, "SIGINT"),
            Map.entry(132, "illegal instruction"),
            Map.entry(134, "aborted"),
            Map.entry(139, "segmentation fault"),
            Map.entry(143, "SIGTERM"),
            Map.entry(0xC0000005, "access violation"),
            Map.entry(0xC000001D, "illegal instruction"),
            Map.entry(0xC0000135, "a DLL is missing; put it beside the program or on PATH"),
            Map.entry(0xC0000409, "aborted"));

    final ServerCommand command;
    final StartupLog startupLog = Dialects.createStartupLog();
    final LogSummary logSummary = new LogSummary();
    final ProcessTree tree;
    final LogReader logReader;
    private final List<String> contextWarnings;
    private final @Nullable String apiKey;
    private final UnaryOperator<String> redactor;
    private final Process process;
    private final Thread shutdownHook;
    private volatile boolean starting = true;
    private volatile boolean stopRequested;

    ServerProcess(ServerCommand command, LaunchRequest request, List<String> contextWarnings) {
        this.command = command;
        this.contextWarnings = contextWarnings;
        apiKey = command.findApiKey();
        redactor = request.redactor();
        OutputStream logFile = openLogFile(request.logFile());
        try {
            process = startProcess(command);
        } catch (IOException e) {
            IOUtils.closeQuietly(logFile);
            if (request.logFile().toFile().length() == 0) {
                FileUtils.deleteQuietly(request.logFile().toFile());
            }
            String cause = String.valueOf(requireNonNullElse(e.getCause(), e).getMessage())
                    .replaceFirst("^Exec failed, error: \\d+ \\((.*)\\)\\s*$", "$1");
            String program = command.editor.getWords().getFirst();
            throw new UserException(
                    redactor.apply("Cannot run " + program + " (" + cause + "). Check its path, or add it to PATH."));
        }
        tree = new ProcessTree(process.toHandle());
        logReader = new LogReader(process.getInputStream(), logFile, this::processLogLine);
        shutdownHook = new Thread(this::stop, "stop-server");
        try {
            Runtime.getRuntime().addShutdownHook(shutdownHook);
        } catch (IllegalStateException _) {
            tree.kill();
        }
    }

    private static OutputStream openLogFile(Path logFile) {
        try {
            // Unlike a channel, this stream is not closed by an interrupt.
            return FileUtils.openOutputStream(logFile.toFile(), true);
        } catch (IOException e) {
            throw UserException.ofFile("write", logFile, e, "Choose another --out.");
        }
    }

    private static Process startProcess(ServerCommand command) throws IOException {
        ProcessBuilder builder = new ProcessBuilder(command.editor.getWords()).redirectErrorStream(true);
        builder.environment().keySet().retainAll(command.editor.getEnvironment().keySet());
        builder.environment().putAll(command.addedEnvironment);
        Process process = builder.start();
        process.getOutputStream().close();
        return process;
    }

    /** Parses the unredacted line, since redacting a short key could corrupt the text that a rule matches. */
    private String processLogLine(String line) {
        // The caller's redactor cannot know a key that came from the server's key file.
        String redactedLine = redactor.apply(apiKey == null ? line : line.replace(apiKey, "***"));
        logSummary.addLine(redactedLine);
        if (starting || command.profile.isModelLoadLine(line)) {
            startupLog.parseLine(line);
            if (!starting && startupLog.pollChildStarted()) {
                tree.recordDescendants();
            }
        }
        return redactedLine;
    }

    public String getBaseUrl() {
        return command.baseUrl;
    }

    /** The API key that the command or its environment configures. */
    public @Nullable String getApiKey() {
        return apiKey;
    }

    public ProcessHandle getHandle() {
        return process.toHandle();
    }

    /** Summarizes the log so far. A server that loads its model on demand logs its KV cache only then. */
    public StartupInfo buildStartupInfo(@Nullable GpuState gpuBefore) {
        logReader.readPendingLines();
        String requestedKvType = command.nativeKvType;
        String actualKvType = startupLog.getActualKvType();
        List<String> warnings = new ArrayList<>();
        if (requestedKvType != null && actualKvType == null) {
            warnings.add("KV type " + requestedKvType + " is not verified: the server's log does not show it.");
        } else if (requestedKvType != null && !requestedKvType.equals(actualKvType)) {
            warnings.add("Requested KV type " + requestedKvType + ", but the server uses " + actualKvType + ".");
        }
        warnings.addAll(startupLog.kvSubstitutions.values());
        warnings.addAll(contextWarnings);
        StartupLog.Offload offload = startupLog.offload;
        if (startupLog.movesLayersOffGpu()) {
            warnings.add(
                    "The server moved weights off the GPU to fit, by an amount that depends on the KV cache size.");
        } else if (startupLog.lacksSystemMemory) {
            warnings.add("The server expects to need more memory than is available.");
        } else if (offload != null && offload.isPartial() && offload.gpuLayerCount() > 0) {
            warnings.add("Only " + offload.gpuLayerCount() + " of " + offload.layerCount() + " layers are on the GPU.");
        }
        List<String> words = command.editor.getWords();
        return new StartupInfo(
                words, actualKvType, warnings, startupLog.getKvMib(), startupLog.getComputeMib(), gpuBefore);
    }

    /** At most 20 log lines about errors, fallbacks and forced re-processing. */
    public List<String> getNotableLines() {
        logReader.readPendingLines();
        return logSummary.getNotableLines();
    }

    /** Null if depthsweep stopped the process, or if it is still running after {@code EXIT_TIMEOUT}. */
    public @Nullable String findExitReason() {
        // A request fails when the server's sockets close, shortly before the exit is observable.
        var exited = process.onExit().thenApply(_ -> true);
        exited.completeOnTimeout(false, EXIT_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS);
        return stopRequested || !exited.join() ? null : describeExit();
    }

    String awaitExitReason() throws InterruptedException {
        process.waitFor();
        return describeExit();
    }

    private String describeExit() {
        logReader.awaitEnd();
        int status = process.exitValue();
        String exitDescription;
        if (logSummary.isOutOfMemory()) {
            exitDescription = "ran out of memory (exit status " + status + ")";
        } else if (status == SIGKILL_STATUS) {
            exitDescription = "was killed (exit status 137), possibly by the out-of-memory killer";
        } else {
            exitDescription = "exited with status " + status
                    + (EXIT_STATUS_NAMES.containsKey(status) ? " (" + EXIT_STATUS_NAMES.get(status) + ")" : "");
        }
        String message = "The server " + exitDescription
                + logSummary.findRootCauseLine().map(line -> ": " + line).orElse("");
        return message.endsWith(".") ? message : message + ".";
    }

    @Override
    public void close() {
        stop();
        try {
            Runtime.getRuntime().removeShutdownHook(shutdownHook);
        } catch (IllegalStateException _) {
            // The JVM is already shutting down, and the hook has nothing left to stop.
        }
    }

    private synchronized void stop() {
        stopRequested |= process.isAlive();
        if (starting) {
            tree.kill();
        } else {
            tree.stop();
        }
        logReader.awaitEnd();
    }

    void markReady() {
        starting = false;
        logSummary.clearStartupErrors();
        tree.recordDescendants();
        logReader.enableThrottling();
    }
}
