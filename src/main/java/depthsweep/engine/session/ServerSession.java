package depthsweep.engine.session;

import static java.util.Objects.requireNonNull;

import depthsweep.engine.schedule.MeasurementTask;
import depthsweep.engine.schedule.MeasurementTask.Kind;
import depthsweep.engine.schedule.TaskOutcome;
import depthsweep.engine.validate.ServerProfile;
import depthsweep.engine.workload.SessionContext;
import depthsweep.engine.workload.Workload;
import depthsweep.samplelog.entry.TestCase;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A profiled server, which executes measurement tasks in any order. */
final class ServerSession {
    private final SessionContext context;
    private final WorkloadFactory factory;
    private final Map<Integer, Map<Kind, Workload>> workloadsByConcurrency = new HashMap<>();
    private final GcTrigger gcTrigger = new GcTrigger();
    private @Nullable TestCase previous;

    ServerSession(SessionContext context, WorkloadFactory factory) {
        this.context = context;
        this.factory = factory;
    }

    ServerProfile getProfile() {
        return context.profile();
    }

    TaskOutcome measure(MeasurementTask task) throws InterruptedException {
        int concurrency = task.testCase().concurrency();
        if (previous != null && previous.concurrency() != concurrency) {
            context.getServer().getApi().clearIdleSlots();
            context.getCache().clear();
        }
        Map<Kind, Workload> workloads = workloadsByConcurrency.get(concurrency);
        if (workloads == null) {
            workloads = factory.createWorkloads(concurrency);
            workloadsByConcurrency.put(concurrency, workloads);
        }
        if (previous == null
                || previous.concurrency() != concurrency
                || previous.depth() != task.testCase().depth()) {
            gcTrigger.collectIfHeapGrew();
            long coolDownMs = Math.round(context.settings().execution().coolDownSeconds() * 1000);
            context.getServer().getClock().sleep(Duration.ofMillis(coolDownMs));
        }
        previous = task.testCase();
        return requireNonNull(workloads.get(task.kind())).run(task);
    }
}
