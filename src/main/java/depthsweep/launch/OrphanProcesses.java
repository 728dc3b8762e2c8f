package depthsweep.launch;

import depthsweep.samplelog.entry.ProcessStart;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/** Stops servers that outlived a killed depthsweep process. */
public final class OrphanProcesses {
    /** Linux computes start times from the boot time, which clock adjustments shift by up to a second. */
    private static final Duration START_TIME_TOLERANCE = Duration.ofSeconds(1);

    private OrphanProcesses() {}

    /** Stops the process and its children, unless it has exited or its pid was reused. */
    public static boolean stopProcess(ProcessStart processStart) {
        Optional<ProcessHandle> orphan = ProcessHandle.of(processStart.pid())
                .filter(process -> !process.equals(ProcessHandle.current()))
                .filter(ProcessTree::isRunning)
                .filter(process -> isStartedAt(process, processStart.processStartedAt()));
        orphan.map(ProcessTree::new).ifPresent(ProcessTree::stop);
        return orphan.isPresent();
    }

    private static boolean isStartedAt(ProcessHandle process, Instant expected) {
        Instant actual = process.info().startInstant().orElse(null);
        return actual != null && Duration.between(actual, expected).abs().compareTo(START_TIME_TOLERANCE) <= 0;
    }
}
