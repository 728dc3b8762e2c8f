package depthsweep.engine.schedule;

import depthsweep.engine.schedule.MeasurementTask.Kind;
import depthsweep.metrics.RunAttempts;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The runs of one table row: those that the sample log lacks, then one repeat of each that stalled. */
final class RowSchedule {
    private final MeasurementTask lastRun;
    private final RunAttempts attempts;
    private final StallDetector stallDetector;
    private final Queue<Integer> pendingRuns = new ArrayDeque<>();
    private boolean isRepeating;
    private int currentRun;
    private boolean isAbandoned;

    /** {@code attempts} receives each new sample of the row. */
    RowSchedule(MeasurementTask lastRun, RunAttempts attempts, StallDetector stallDetector) {
        this.lastRun = lastRun;
        this.attempts = attempts;
        this.stallDetector = stallDetector;
        IntStream.rangeClosed(0, lastRun.run())
                .filter(run -> !attempts.isMeasured(lastRun.round(), run))
                .forEach(pendingRuns::add);
        // A row that an earlier session completed has had its repeats.
        isRepeating = pendingRuns.isEmpty();
    }

    /** Returns null once the row is finished, and must not be called after that. */
    @Nullable
    MeasurementTask getNextTask() {
        if (isAbandoned) {
            return null;
        }
        if (pendingRuns.isEmpty() && !isRepeating) {
            isRepeating = true;
            pendingRuns.addAll(stallDetector.findStalledRuns(attempts, lastRun));
        }
        if (pendingRuns.isEmpty()) {
            if (lastRun.kind() == Kind.PROBE) {
                stallDetector.recordRuns(lastRun.testCase(), attempts);
            }
            return null;
        }
        currentRun = pendingRuns.remove();
        return lastRun.withRun(currentRun, lastRun.reuseSuffix() && currentRun == lastRun.run() && !isRepeating);
    }

    /** Ends the row after a failed run, unless that was a repeat. Returns true if the results now lack a run. */
    boolean recordFailure() {
        isAbandoned = !isRepeating;
        return isAbandoned && lastRun.kind() != Kind.DRIFT;
    }

    boolean hasUsableProbe() {
        return lastRun.kind() == Kind.PROBE && (!isAbandoned || currentRun > 0);
    }
}
