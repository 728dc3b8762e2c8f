package depthsweep.engine.session;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import depthsweep.common.NumberFormats;
import depthsweep.engine.event.EventPublisher;
import depthsweep.engine.event.SweepEvent;
import depthsweep.engine.schedule.MeasurementTask;
import depthsweep.engine.schedule.MeasurementTask.Kind;
import depthsweep.engine.schedule.Task;
import depthsweep.engine.schedule.TaskOutcome;
import depthsweep.engine.schedule.VariantState;
import depthsweep.launch.LaunchRequest;
import depthsweep.launch.Launcher;
import depthsweep.launch.ServerProcess;
import depthsweep.plan.ServerTarget;
import depthsweep.plan.Settings;
import depthsweep.plan.Variant;
import depthsweep.samplelog.entry.GpuState;
import depthsweep.samplelog.entry.ProcessStart;
import depthsweep.samplelog.entry.StartupInfo;
import depthsweep.samplelog.entry.VariantEnd;
import depthsweep.samplelog.entry.VariantEnd.Outcome;
import depthsweep.server.InferenceClient;
import depthsweep.server.dialect.Dialects;
import depthsweep.server.http.Transport;
import depthsweep.telemetry.Telemetry;
import java.net.URI;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/** Owns one variant's server from its launch to its exit. A partly opened connection can be reported on and closed. */
public final class ServerConnection implements AutoCloseable {
    private static final int MAX_LOG_NAME_LENGTH = 60;

    private final SweepContext context;
    private final VariantState state;
    private final EventPublisher events;
    private final Telemetry telemetry;
    private @Nullable GpuState initialGpuState;
    private @Nullable ServerProcess process;
    private @Nullable InferenceClient server;
    private @Nullable ServerSession session;
    private @Nullable Integer depth;

    public ServerConnection(SweepContext context, VariantState state, EventPublisher events) {
        this.context = context;
        this.state = state;
        this.events = events;
        telemetry = switch (state.variant.target()) {
            case ServerTarget.Running running -> Telemetry.ofRunning(URI.create(running.baseUrl()));
            case ServerTarget.Launched launched -> Telemetry.ofLaunched(launched.environment());
        };
    }

    public static InferenceClient connect(
            Transport transport,
            ServerTarget.Running target,
            Variant variant,
            Settings settings,
            @Nullable String fallbackApiKey)
            throws InterruptedException {
        String fallback = target.onCommandLine() ? fallbackApiKey : null;
        return InferenceClient.connect(transport, target.baseUrl(), variant.apiKey(), fallback, variant, settings);
    }

    public static LaunchRequest createLaunchRequest(
            ServerTarget.Launched target,
            Variant variant,
            Settings settings,
            Path logFile,
            UnaryOperator<String> redactor) {
        boolean usesText =
                variant.dialect() != null && Dialects.get(variant.dialect()).forcesTextPrompts();
        int required =
                usesText ? settings.computeTextContextSize() : settings.computeContextSize(settings.findMaxDepth());
        int requested = Math.min(required, requireNonNullElse(variant.contextSize(), Integer.MAX_VALUE));
        int minimum = Math.min(
                requested,
                settings.computeContextSize(settings.grid().depths().getFirst().tokens()));
        Path slotSavePath = settings.cache().snapshots() == null
                ? null
                : Path.of(settings.cache().snapshots());
        int slotCount = Collections.max(settings.grid().concurrency());
        return new LaunchRequest(target, requested, minimum, slotCount, logFile, redactor, slotSavePath);
    }

    public TaskOutcome open() throws InterruptedException {
        Settings settings = context.plan().settings();
        server = switch (state.variant.target()) {
            case ServerTarget.Running running ->
                connect(context.transport(), running, state.variant, settings, context.fallbackApiKey());
            case ServerTarget.Launched launched -> launch(launched, state.variant, settings);
        };
        ServerProcess launched = process;
        Supplier<StartupInfo> startup = launched == null ? null : () -> launched.buildStartupInfo(initialGpuState);
        session = new SessionOpener(context, state, events, telemetry, startup).open(server);
        return new TaskOutcome.Opened(session.getProfile().prefillMsPerToken());
    }

    private InferenceClient launch(ServerTarget.Launched target, Variant variant, Settings settings)
            throws InterruptedException {
        initialGpuState = telemetry.sampleGpuState();
        events.print("Starting the server" + (variant.name().isEmpty() ? "" : " for " + variant.name()) + ".");
        String name =
                StringUtils.left(state.stored.getVariant().name().replaceAll("[^\\w.-]+", "_"), MAX_LOG_NAME_LENGTH);
        Path logFile = context.logDirectory()
                .resolve("server-" + (state.index + 1) + (name.isEmpty() ? "" : "-" + name) + ".log");
        LaunchRequest request = createLaunchRequest(target, variant, settings, logFile, context.redactor());
        process = Launcher.start(request, events, this::recordLaunch);
        telemetry.watch(process.getHandle());
        telemetry.locateProcess(URI.create(process.getBaseUrl()));
        String apiKey = variant.apiKey() == null ? process.getApiKey() : variant.apiKey();
        return InferenceClient.connect(context.transport(), process.getBaseUrl(), apiKey, null, variant, settings);
    }

    private void recordLaunch(ProcessHandle handle) {
        Optional<Instant> startTime = handle.info().startInstant();
        startTime.ifPresent(time -> events.append(List.of(new ProcessStart(events.variant(), handle.pid(), time))));
    }

    public TaskOutcome measure(MeasurementTask task) throws InterruptedException {
        int maxDepth = state.getSession().depths().getLast();
        depth = task.kind() == Kind.DRIFT
                ? requireNonNullElse(depth, maxDepth)
                : task.testCase().depth();
        return requireNonNull(session).measure(task);
    }

    /** The depth that the sweep has reached; null before the first measurement. */
    public @Nullable Integer getDepth() {
        return depth;
    }

    /** Prints the reason, which the server's own failure replaces, and returns the entry to store. */
    public VariantEnd reportEnd(Task.EndVariant task) {
        String serverFailure = task.outcome() == Outcome.FAILED ? describeServerFailure() : null;
        String reason = serverFailure == null ? task.reason() : serverFailure;
        if (reason != null) {
            String name = context.plan().variants().size() > 1 ? task.variant() + ": " : "";
            String stop =
                    task.depth() == null ? "" : "Stopped at depth " + NumberFormats.formatTokens(task.depth()) + ": ";
            events.print(name + stop + reason);
            // Later lines may contain an address or log lines, which reports must not show.
            reason = reason.lines().findFirst().orElse("");
        }
        List<String> logLines = process == null ? List.of() : process.getNotableLines();
        GpuState gpuState = session == null ? null : telemetry.sampleGpuState();
        return new VariantEnd(task.variant(), task.outcome(), task.depth(), reason, logLines, gpuState);
    }

    private @Nullable String describeServerFailure() {
        String exitReason = process == null ? null : process.findExitReason();
        try {
            return exitReason != null || server == null ? exitReason : server.diagnoseOutage();
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
            return null;
        }
    }

    @Override
    public void close() {
        try (telemetry;
                ServerProcess _ = process) {
            events.publish(new SweepEvent.SessionClosed(events.variant()));
        }
    }
}
