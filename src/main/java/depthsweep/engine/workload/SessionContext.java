package depthsweep.engine.workload;

import depthsweep.engine.event.EventPublisher;
import depthsweep.engine.request.CacheState;
import depthsweep.engine.request.RequestDispatcher;
import depthsweep.engine.schedule.VariantState;
import depthsweep.engine.validate.ServerProfile;
import depthsweep.plan.Settings;
import depthsweep.server.InferenceClient;

/** What the workloads of one server session share. */
public record SessionContext(
        Settings settings,
        RequestDispatcher dispatcher,
        ServerProfile profile,
        VariantState state,
        EventPublisher events) {
    public InferenceClient getServer() {
        return dispatcher.server();
    }

    public CacheState getCache() {
        return dispatcher.cache();
    }
}
