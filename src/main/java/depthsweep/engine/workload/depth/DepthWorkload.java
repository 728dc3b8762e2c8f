package depthsweep.engine.workload.depth;

import static java.util.Objects.requireNonNull;

import depthsweep.common.StoredNames;
import depthsweep.engine.identity.RestartMonitor;
import depthsweep.engine.request.FilledPrefix;
import depthsweep.engine.schedule.MeasurementTask;
import depthsweep.engine.schedule.MeasurementTask.Kind;
import depthsweep.engine.schedule.TaskOutcome;
import depthsweep.engine.validate.ValidatedResponse;
import depthsweep.engine.workload.CacheFiller;
import depthsweep.engine.workload.SessionContext;
import depthsweep.engine.workload.Workload;
import depthsweep.prompt.PromptBuilder.ProbeSpec;
import depthsweep.samplelog.entry.Fault;
import depthsweep.samplelog.entry.HardwareMetrics;
import depthsweep.samplelog.entry.Sample;
import depthsweep.samplelog.entry.SampleId;
import depthsweep.samplelog.entry.TestCase;
import depthsweep.server.StreamListener;
import depthsweep.telemetry.Telemetry;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** Measures one timed run, with retries, and stores every attempt. */
public record DepthWorkload(SessionContext context, ProbeRunner probes, Telemetry telemetry, RestartMonitor monitor)
        implements Workload {
    private static final int MAX_ATTEMPTS = 3;

    /** Higher than {@link #MAX_ATTEMPTS}, because a request that a busy server rejects does no prefill. */
    private static final int MAX_BUSY_ATTEMPTS = 6;

    private static final Set<Fault> FATAL_FAULTS = Set.of(Fault.CONTEXT_OVERFLOW, Fault.TRUNCATED, Fault.STALLED);

    @Override
    public TaskOutcome run(MeasurementTask task) throws InterruptedException {
        int firstAttempt = context.state().getRuns(task).getNextAttempt(task.round(), task.run());
        boolean hasUsableAttempt = false;
        for (int retry = 0; ; retry++) {
            List<Sample> batch = runAttempt(task, firstAttempt + retry, retry);
            List<Fault> faults =
                    batch.stream().flatMap(sample -> sample.faults().stream()).toList();
            Sample failure = batch.stream()
                    .filter(sample -> !sample.isUsable())
                    .findFirst()
                    .orElse(null);
            hasUsableAttempt |= failure == null;
            if (faults.stream().anyMatch(Fault::invalidatesPrefill)) {
                context.getCache().invalidate();
            }
            int attemptCount = retry + 1;
            if (faults.stream().allMatch(fault -> attemptCount >= getMaxAttempts(fault, task.testCase()))) {
                return hasUsableAttempt ? new TaskOutcome.Completed() : createFailure(requireNonNull(failure));
            }
        }
    }

    /** A fault that a retry cannot correct gets one attempt. */
    private int getMaxAttempts(Fault fault, TestCase testCase) {
        return switch (fault) {
            case SERVER_BUSY -> MAX_BUSY_ATTEMPTS;
            case CONTEXT_OVERFLOW, TRUNCATED, COUNT_CONFLICT, PARTIAL_HIT -> 1;
            case STALLED -> 2;
            case ONE_CHUNK, TOO_FEW_CHUNKS -> context.profile().buffersOutput() || testCase.tg() < 2 ? 1 : MAX_ATTEMPTS;
            default -> MAX_ATTEMPTS;
        };
    }

    private TaskOutcome createFailure(Sample sample) throws InterruptedException {
        boolean isFatal = FATAL_FAULTS.contains(sample.faults().getFirst());
        return new TaskOutcome.Failed(sample, !isFatal && context.getServer().checkReachable());
    }

    /** Returns the probe's samples, or those of the fill if that failed. */
    private List<Sample> runAttempt(MeasurementTask task, int attempt, int retry) throws InterruptedException {
        FilledPrefix prefix = context.getCache().findPrefix(task.testCase().depth());
        if (prefix == null) {
            CacheFiller.FillResult fill = probes.fillCache(task);
            for (List<ValidatedResponse> responses : fill.batches()) {
                List<Sample> batch = createSamples(createIds(task, Sample.Role.FILL, attempt), responses, null);
                // The fill for a drift probe belongs to no table row.
                if (task.kind() != Kind.DRIFT) {
                    store(task, batch);
                }
                if (fill.prefix() == null) {
                    return batch;
                }
            }
            prefix = requireNonNull(fill.prefix());
        }
        List<SampleId> ids = createIds(task, task.kind().getRole(), attempt);
        List<StreamListener> listeners =
                ids.stream().map(context.events()::startRequest).toList();
        ProbeRunner.Sender sender = requests -> context.dispatcher().sendTimed(requests, listeners, retry);
        Telemetry.Recording recording = telemetry.startRecording();
        List<ValidatedResponse> responses = task.kind() == Kind.CONTEXT
                ? probes.sendContextRequests(prefix, task.testCase(), sender)
                : probes.sendProbes(prefix, task.testCase(), createProbeSpec(task, attempt), sender);
        List<Sample> batch = createSamples(ids, responses, recording.stop());
        store(task, batch);
        PostRunCommand.runIfConfigured(context.settings(), context.events());
        return batch;
    }

    /** The seed selects the probe's text, which must not change between releases. */
    private ProbeSpec createProbeSpec(MeasurementTask task, int attempt) {
        TestCase size = task.testCase();
        int roleHash = StoredNames.getName(task.kind().getRole()).hashCode();
        long seed = LongStream.of(roleHash, size.depth(), size.pp(), size.tg(), size.concurrency(), task.run(), attempt)
                .reduce(0, (hash, part) -> hash * 1_000_003 + part);
        // Without a cached count, the next fill could not determine how much of this probe it reused.
        boolean reuseSuffix =
                task.reuseSuffix() && attempt == 0 && !context.profile().infersHitsFromTiming();
        return new ProbeSpec(size.depth(), size.pp(), task.run(), seed, reuseSuffix);
    }

    private List<SampleId> createIds(MeasurementTask task, Sample.Role role, int attempt) {
        int launch = context.state().getLaunch();
        return IntStream.range(0, task.testCase().concurrency())
                .mapToObj(client -> task.createSampleId(launch, role, attempt, client))
                .toList();
    }

    private static List<Sample> createSamples(
            List<SampleId> ids, List<ValidatedResponse> responses, @Nullable HardwareMetrics hardware) {
        return ids.stream()
                .map(id -> responses.get(id.client()).toSample(id, hardware))
                .toList();
    }

    private void store(MeasurementTask task, List<Sample> batch) throws InterruptedException {
        boolean isPrefixEvicted = monitor.verifyAndAppend(batch);
        if (isPrefixEvicted && batch.stream().allMatch(Sample::isUsable)) {
            probes.fillCache(task);
        }
    }
}
