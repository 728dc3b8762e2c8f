package depthsweep.engine.schedule;

import depthsweep.engine.event.SweepEvent;
import depthsweep.plan.Settings;
import java.util.Optional;
import java.util.function.Consumer;

/** Orders the tasks of a sweep. A session that fails reports no outcome: its variant's state has ended. */
public interface Scheduler {
    interface Factory {
        Scheduler create(Settings settings, int runCount, SweepState state, Consumer<SweepEvent> listener);
    }

    /** Returns empty when the sweep is finished. */
    Optional<Task> getNextTask();

    /** Receives the outcome of the latest task that opened a session or measured. */
    void recordOutcome(TaskOutcome outcome);
}
