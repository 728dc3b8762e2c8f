package depthsweep.launch;

import depthsweep.common.MessageSink;
import depthsweep.common.UserException;
import depthsweep.server.http.Transport;
import depthsweep.server.startup.LaunchProfile;
import depthsweep.server.startup.LaunchProfile.Trait;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.function.Consumer;

/** Starts a server, retrying with a smaller context size or without an argument that its build rejects. */
public final class Launcher {
    private static final int MAX_ATTEMPTS = 24;
    private static final int MAX_PORT_CONFLICTS = 2;
    private static final Duration LOG_IDLE_TIMEOUT = Duration.ofMinutes(10);
    private static final Duration WAIT_NOTICE_DELAY = Duration.ofSeconds(20);
    private static final Duration PROBE_TIMEOUT = Duration.ofSeconds(30);
    private static final Duration LOG_COMPLETION_TIMEOUT = Duration.ofMillis(500);

    /** The first attempt's command, with {@code PORT} for the port, and the environment variables that it adds. */
    public record Preview(List<String> command, Map<String, String> environment) {}

    private final LaunchRequest request;
    private final MessageSink notices;
    private final ContextSizeFitter contextFitter;
    private final Set<String> rejectedArguments = new HashSet<>();
    private int portConflictCount;

    private Launcher(LaunchRequest request, MessageSink notices) {
        this.request = request;
        this.notices = message -> notices.print(request.redactor().apply(message));
        contextFitter = new ContextSizeFitter(request.minContextPerSlot());
    }

    public static Preview buildPreview(LaunchRequest request) {
        var command = new ServerCommand(request, System.getenv(), "PORT", null, Set.of());
        return new Preview(command.editor.getWords(), command.addedEnvironment);
    }

    /**
     * Returns once the server is ready. If it throws, no process is left running.
     *
     * @param onSpawn receives each attempt's process as soon as it exists
     */
    public static ServerProcess start(LaunchRequest request, MessageSink notices, Consumer<ProcessHandle> onSpawn)
            throws InterruptedException {
        return new Launcher(request, notices).start(onSpawn);
    }

    private ServerProcess start(Consumer<ProcessHandle> onSpawn) throws InterruptedException {
        createSlotDirectory();
        for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
            Integer contextSize = contextFitter.getContextOverride();
            var command = new ServerCommand(request, System.getenv(), findFreePort(), contextSize, rejectedArguments);
            if (attempt == 0) {
                command.editor.getNotices().forEach(notices::print);
            }
            var server = new ServerProcess(command, request, contextFitter.getWarnings());
            boolean ready = false;
            try {
                onSpawn.accept(server.getHandle());
                ready = awaitReady(server);
            } finally {
                if (!ready) {
                    server.close();
                }
            }
            if (ready) {
                server.markReady();
                return server;
            }
        }
        throw new UserException(
                "No context size fits after " + MAX_ATTEMPTS + " attempts. Set one in the server's command.");
    }

    /** Returns true once the server is ready, or false if another attempt is needed. */
    private boolean awaitReady(ServerProcess server) throws InterruptedException {
        long startNanos = System.nanoTime();
        long lastChildScanSecond = 0;
        boolean waitNoticeShown = false;
        while (true) {
            boolean ready = checkReady(server.command);
            if (ready && server.command.profile.traits.contains(Trait.LOGS_ASYNCHRONOUSLY)) {
                long deadlineNanos = System.nanoTime() + LOG_COMPLETION_TIMEOUT.toNanos();
                while (!server.startupLog.complete && System.nanoTime() - deadlineNanos < 0) {
                    Thread.sleep(2);
                }
            }
            // Ctrl-C also signals the server, whose exit is then no failure.
            if (Thread.interrupted()) {
                throw new InterruptedException();
            }
            if (!server.getHandle().isAlive()) {
                prepareRetryOrFail(server);
                return false;
            }
            if (adjustContext(server, false)) {
                return false;
            }
            if (ready) {
                return true;
            }
            if (server.logReader.getIdleTime().compareTo(LOG_IDLE_TIMEOUT) > 0) {
                String reason = "The server has neither responded at " + server.getBaseUrl() + " nor logged for "
                        + LOG_IDLE_TIMEOUT.toMinutes() + " minutes. Write {port} where its command takes the port.";
                throw createFailure(reason, server);
            }
            Duration elapsed = Duration.ofNanos(System.nanoTime() - startNanos);
            if (elapsed.toSeconds() > lastChildScanSecond) {
                lastChildScanSecond = elapsed.toSeconds();
                server.tree.recordDescendants();
            }
            if (!waitNoticeShown && elapsed.compareTo(WAIT_NOTICE_DELAY) > 0) {
                waitNoticeShown = true;
                notices.print(
                        "Waiting for the server at " + server.getBaseUrl() + " (log: " + request.logFile() + ").");
            }
            // The polling interval adds about 2% to a startup of any length.
            Thread.sleep(Math.clamp(elapsed.toMillis() / 25, 10, 250));
        }
    }

    private void prepareRetryOrFail(ServerProcess server) throws InterruptedException {
        String reason = server.awaitExitReason();
        String argument = server.startupLog.rejectedArgument;
        if (argument != null && server.command.editor.isOptional(argument) && rejectedArguments.add(argument)) {
            notices.print("This build of the server rejects " + argument + "; restarting without it.");
        } else if (server.startupLog.portInUse && portConflictCount < MAX_PORT_CONFLICTS) {
            portConflictCount++;
        } else if (!adjustContext(server, server.logSummary.isOutOfMemory())) {
            throw createFailure(reason, server);
        }
    }

    /** The message's first line is {@code reason}; the rest is the tail of the log. */
    private static UserException createFailure(String reason, ServerProcess server) {
        List<String> tail = server.logSummary.getLastLines();
        return new UserException(reason + (tail.isEmpty() ? "" : "\n  ") + String.join("\n  ", tail));
    }

    private boolean adjustContext(ServerProcess server, boolean diedOutOfMemory) {
        Optional<String> change = contextFitter.adjustContext(server.command, server.startupLog, diedOutOfMemory);
        change.ifPresent(notices::print);
        return change.isPresent();
    }

    /** A child process runs in real time on a real socket, so this never uses a simulated transport. */
    private static boolean checkReady(ServerCommand command) throws InterruptedException {
        try {
            for (String path : command.profile.getReadinessPaths()) {
                var probe = HttpRequest.newBuilder(URI.create(command.baseUrl + path))
                        .timeout(PROBE_TIMEOUT);
                var response = Transport.SYSTEM.sendAsync(probe.build(), HttpResponse.BodyHandlers.discarding());
                if (response.get().statusCode() >= 500) {
                    return false;
                }
            }
            return true;
        } catch (ExecutionException _) {
            return false;
        }
    }

    private void createSlotDirectory() {
        Path directory = request.slotSavePath();
        if (directory != null) {
            try {
                Files.createDirectories(directory);
            } catch (IOException e) {
                throw UserException.ofFile("create", directory, e, "Choose another --snapshots.");
            }
        }
    }

    private static String findFreePort() {
        try (var socket = new ServerSocket(0, 1, InetAddress.ofLiteral(LaunchProfile.LOOPBACK))) {
            return Integer.toString(socket.getLocalPort());
        } catch (IOException e) {
            throw new UserException("Cannot open a loopback port for the server: " + e.getMessage() + ".", e);
        }
    }
}
