package depthsweep.engine.workload;

import depthsweep.engine.schedule.MeasurementTask;
import depthsweep.engine.schedule.TaskOutcome;

/** Builds, sends, validates and stores the requests of one kind of task. */
public interface Workload {
    TaskOutcome run(MeasurementTask task) throws InterruptedException;
}
