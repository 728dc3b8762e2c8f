package depthsweep.engine.session;

import depthsweep.engine.identity.RestartMonitor;
import depthsweep.engine.schedule.MeasurementTask.Kind;
import depthsweep.engine.workload.CacheFiller;
import depthsweep.engine.workload.ClientGroup;
import depthsweep.engine.workload.SessionContext;
import depthsweep.engine.workload.Workload;
import depthsweep.engine.workload.depth.DepthWorkload;
import depthsweep.engine.workload.depth.ProbeRunner;
import depthsweep.engine.workload.fidelity.FidelityWorkload;
import depthsweep.engine.workload.fidelity.NeedleCorpus;
import depthsweep.prompt.Nonces;
import depthsweep.prompt.PromptBuilder;
import depthsweep.prompt.corpus.Corpus;
import depthsweep.server.Capabilities.Feature;
import depthsweep.snapshots.SnapshotStore;
import depthsweep.telemetry.Telemetry;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** Creates a session's workloads. Unless {@code isCacheEmpty}, their prompts start with a nonce. */
record WorkloadFactory(
        SessionContext context,
        Corpus corpus,
        PromptBuilder.Factory prompts,
        boolean isCacheEmpty,
        Telemetry telemetry,
        RestartMonitor monitor,
        @Nullable SnapshotStore snapshots) {
    /** The workloads of one concurrency level share their clients, and therefore their cached prefixes. */
    Map<Kind, Workload> createWorkloads(int concurrency) throws InterruptedException {
        boolean hasFidelity = concurrency == 1 && context.settings().fidelity();
        var needles = new NeedleCorpus(corpus, context.settings().sampling().seed());
        List<PromptBuilder> builders = new ArrayList<>();
        for (int client = 0; client < concurrency; client++) {
            // Each client of each level has a distinct text, which prevents cache hits between clients.
            int textIndex = concurrency * (concurrency - 1) / 2 + client;
            IntFunction<String> text = hasFidelity ? needles::getText : chars -> corpus.getPrefix(textIndex, chars);
            builders.add(
                    prompts.create(text, context.state().getSession().depths().getLast()));
            if (!isCacheEmpty
                    || (concurrency > 1 && context.getServer().getCapabilities().has(Feature.SINGLE_SLOT_RESET))) {
                builders.getLast().setNonce(Nonces.generateNonce());
            }
        }
        var clients = ClientGroup.of(context, builders);
        var probes = new ProbeRunner(clients, CacheFiller.of(clients, concurrency == 1 ? snapshots : null));
        Workload timed = new DepthWorkload(context, probes, telemetry, monitor);
        Map<Kind, Workload> workloads =
                new EnumMap<>(Map.of(Kind.CONTEXT, timed, Kind.PROBE, timed, Kind.DRIFT, timed));
        if (hasFidelity) {
            workloads.put(Kind.FIDELITY, FidelityWorkload.of(clients, probes, corpus, needles, !isCacheEmpty));
        }
        return workloads;
    }
}
