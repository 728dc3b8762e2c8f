package depthsweep.engine.session;

import static java.util.Objects.requireNonNull;

import depthsweep.engine.event.EventPublisher;
import depthsweep.engine.event.SweepEvent;
import depthsweep.engine.identity.IdentityGuard;
import depthsweep.engine.identity.IdentityReader;
import depthsweep.engine.identity.RestartMonitor;
import depthsweep.engine.identity.SpeedCheck;
import depthsweep.engine.request.AdaptiveTimeouts;
import depthsweep.engine.request.RequestDispatcher;
import depthsweep.engine.schedule.VariantState;
import depthsweep.engine.validate.ChunkTimings;
import depthsweep.engine.validate.ServerProfile;
import depthsweep.engine.workload.SessionContext;
import depthsweep.plan.Settings;
import depthsweep.prompt.Nonces;
import depthsweep.prompt.PromptBuilder;
import depthsweep.prompt.TextCalibration;
import depthsweep.prompt.TextPromptBuilder;
import depthsweep.prompt.TokenPromptBuilder;
import depthsweep.prompt.corpus.Corpus;
import depthsweep.report.text.NoteFormatter;
import depthsweep.samplelog.entry.HostInfo;
import depthsweep.samplelog.entry.ServerInfo;
import depthsweep.samplelog.entry.SessionInfo;
import depthsweep.samplelog.entry.SessionInfo.CacheVerificationMode;
import depthsweep.samplelog.entry.StartupInfo;
import depthsweep.samplelog.entry.TestCase;
import depthsweep.series.Note;
import depthsweep.server.InferenceClient;
import depthsweep.server.Prompt;
import depthsweep.server.Request;
import depthsweep.server.Response;
import depthsweep.server.Timeouts;
import depthsweep.server.Tokenizer;
import depthsweep.snapshots.SnapshotStore;
import depthsweep.telemetry.Telemetry;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Prepares a reachable server for measuring. Each check that can reject the server precedes the costlier steps.
 *
 * @param startup reads the server's log as it is now; null for a server that was already running
 */
record SessionOpener(
        SweepContext sweep,
        VariantState state,
        EventPublisher events,
        Telemetry telemetry,
        @Nullable Supplier<StartupInfo> startup) {
    /** Selects a warm-up text that differs from every client's. */
    private static final int WARM_UP_TEXT_INDEX = 1_000_000;

    ServerSession open(InferenceClient detected) throws InterruptedException {
        // Hardware detection uses a CPU core, so it must finish before any request is timed.
        HostInfo host = telemetry.awaitHostInfo();
        Settings settings = sweep.plan().settings();
        Timeouts loadTimeouts = new AdaptiveTimeouts(settings.execution().timeoutSeconds()).computeTimeouts(1, 1);
        createGuard(detected, loadTimeouts).verifyProperties(detected.getInfo());
        DepthSelector.selectDepths(settings, detected.getInfo(), _ -> {});
        // A nonce only prevents the distribution comparison, so a fresh start replaces it only with --fidelity.
        boolean isCacheEmpty = detected.getApi().resetCache() || (startup != null && settings.fidelity());

        // Ollama reports its context size and logs its KV type only after this request has loaded the model.
        InferenceClient server = detected.negotiateProtocol(loadTimeouts);
        IdentityGuard guard = createGuard(server, loadTimeouts);
        List<Integer> depths = DepthSelector.selectDepths(settings, server.getInfo(), events);
        guard.verifyLoggedKvType(startup == null ? null : startup.get().kvInUse());
        guard.verifyFingerprint();
        List<String> notes = new ArrayList<>(server.loadWarnings());
        List<Integer> occupiedSlots =
                startup != null ? List.of() : server.getApi().clearIdleSlots();
        if (!occupiedSlots.isEmpty()) {
            notes.add(
                    "The server's slots " + occupiedSlots
                            + " were busy or could not be cleared. If the slots share one KV cache, their prompts slow every depth.");
        }

        var dispatcher = RequestDispatcher.of(server, settings.execution().timeoutSeconds());
        Corpus corpus = sweep.corpus();
        PromptBuilder.Factory prompts = createPromptFactory(dispatcher);
        int warmUpTokens = depths.getLast() + Collections.max(settings.grid().pp());
        PromptBuilder warmUpPrompts =
                prompts.create(chars -> corpus.getPrefix(WARM_UP_TEXT_INDEX, chars), warmUpTokens);
        ServerProfile profile = new ServerProfiler(dispatcher, warmUpPrompts, settings).profileServer(depths.getLast());
        var context = new SessionContext(settings, dispatcher.withProfile(profile), profile, state, events);
        notes.forEach(events::print);

        CacheVerificationMode mode = profile.verificationMode();
        ServerInfo info =
                mode == CacheVerificationMode.REPORTED ? server.getInfo().withoutCachedCountFlag() : server.getInfo();
        Double latencyMs = switch (settings.execution().latencyMode()) {
            case API -> server.measurePingMs();
            case GENERATION -> profile.emptyRequestMs();
            case NONE -> null;
        };
        var unverified = new SessionInfo(
                events.variant(),
                info,
                mode,
                depths,
                latencyMs,
                startup == null ? null : startup.get(),
                host,
                telemetry.sampleGpuState(),
                corpus.getDigest(),
                notes,
                null,
                server.getSentSampling());
        SpeedCheck.ProbeSender probeSender =
                (testCase, index) -> sendSpeedProbe(context, warmUpPrompts, testCase, index);
        SessionInfo session = guard.acceptSession(unverified, probeSender);
        events.append(List.of(session));
        SnapshotStore snapshots = SnapshotStore.open(settings, server, session, events);
        events.publish(new SweepEvent.SessionOpened(session));
        if (settings.fidelity() && !settings.grid().concurrency().contains(1)) {
            events.print(NoteFormatter.format(new Note.FidelityNeedsSingleClient()));
        }
        var monitor =
                new RestartMonitor(guard, probeSender, events, server.getApi().fetchLoadToken());
        return new ServerSession(
                context, new WorkloadFactory(context, corpus, prompts, isCacheEmpty, telemetry, monitor, snapshots));
    }

    private IdentityGuard createGuard(InferenceClient server, Timeouts loadTimeouts) {
        var reader = new IdentityReader(server, telemetry, startup != null);
        return new IdentityGuard(reader, state, sweep.corpus().getDigest(), sweep.redactor(), loadTimeouts);
    }

    private PromptBuilder.Factory createPromptFactory(RequestDispatcher dispatcher) throws InterruptedException {
        Tokenizer tokenizer = dispatcher.server().getApi().fetchTokenizer();
        if (tokenizer != null) {
            int[] specialTokens = tokenizer.fetchLeadingTokens();
            return (text, _) -> new TokenPromptBuilder(tokenizer, specialTokens, sweep.corpus(), text);
        }
        var calibration = TextCalibration.measure(
                sweep.corpus(), sweep.plan().settings().grid().pp(), sweep.getRunCount(), text -> {
                    // Two tokens, because of Capabilities.abortsOnResend.
                    Response response = dispatcher.send(Request.of(new Prompt.Text(text), 2), text.length(), 0);
                    return requireNonNull(response.requireSuccess().usage().promptTokens());
                });
        return (text, maxPrefixTokens) -> new TextPromptBuilder(calibration, text, maxPrefixTokens);
    }

    /** The probe is not stored. It uses the warm-up text, so it causes no cache hit in the sweep. */
    private ChunkTimings sendSpeedProbe(SessionContext context, PromptBuilder prompts, TestCase testCase, int index)
            throws InterruptedException {
        if (index == 0) {
            prompts.setNonce(Nonces.generateNonce());
        }
        var spec =
                new PromptBuilder.ProbeSpec(testCase.depth(), testCase.pp(), index % sweep.getRunCount(), index, false);
        var request = Request.of(prompts.buildProbe(spec), testCase.tg());
        return context.profile().computeChunkTimings(context.dispatcher().send(request, spec.depth() + spec.pp(), 0));
    }
}
