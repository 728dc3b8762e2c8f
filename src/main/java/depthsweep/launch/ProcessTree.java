package depthsweep.launch;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;

/** A process and its descendants, including those that have since been orphaned. */
final class ProcessTree {
    private static final Duration EXIT_TIMEOUT = Duration.ofSeconds(5);
    private static final Duration POLL_INTERVAL = Duration.ofMillis(5);

    private final Set<ProcessHandle> members = ConcurrentHashMap.newKeySet();
    private final ProcessHandle root;

    ProcessTree(ProcessHandle root) {
        this.root = root;
        members.add(root);
    }

    /** Records the current descendants, which cannot be found after their parent has crashed. */
    void recordDescendants() {
        if (root.isAlive()) {
            root.descendants().forEach(members::add);
        }
    }

    /** Terminates, then kills. Waits even if interrupted, since the next server needs the memory. */
    void stop() {
        recordDescendants();
        members.forEach(ProcessHandle::destroy);
        awaitExit();
        kill();
    }

    /** Skips the graceful termination. */
    void kill() {
        recordDescendants();
        members.forEach(ProcessHandle::destroyForcibly);
        awaitExit();
    }

    private void awaitExit() {
        boolean interrupted = false;
        long startNanos = System.nanoTime();
        while (members.stream().anyMatch(ProcessTree::isRunning)
                && System.nanoTime() - startNanos < EXIT_TIMEOUT.toNanos()) {
            interrupted |= Thread.interrupted();
            LockSupport.parkNanos(POLL_INTERVAL.toNanos());
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    /** In a container without an init process, a zombie is never reaped, and {@code isAlive} stays true. */
    static boolean isRunning(ProcessHandle process) {
        if (!process.isAlive()) {
            return false;
        }
        if (process.parent().equals(Optional.of(ProcessHandle.current()))) {
            return true;
        }
        try {
            String status = Files.readString(Path.of("/proc", Long.toString(process.pid()), "status"));
            return !(status.contains("State:\tZ") && status.contains("Threads:\t1\n"));
        } catch (IOException _) {
            return true;
        }
    }
}
