package depthsweep.engine.schedule;

import static java.util.Objects.requireNonNull;

import depthsweep.engine.event.SweepEvent;
import depthsweep.engine.schedule.MeasurementTask.Kind;
import depthsweep.plan.Depth;
import depthsweep.plan.Settings;
import depthsweep.report.text.NoteFormatter;
import depthsweep.samplelog.entry.Fault;
import depthsweep.samplelog.entry.Sample;
import depthsweep.samplelog.entry.TestCase;
import depthsweep.samplelog.entry.VariantEnd.Outcome;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.List;
import java.util.Queue;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The tasks of one session: every depth at each concurrency level, then the first depth again to show drift. The levels
 * ascend one at a time, because other clients' prefixes in a shared cache would slow down a lower level.
 */
final class DepthSchedule {
    private static final int MAX_CONSECUTIVE_FAILED_DEPTHS = 3;
    private static final int ROUND = 0;

    private record Position(int concurrency, int depthIndex) {}

    private final Settings settings;
    private final int runCount;
    private final VariantState state;
    private final String variant;
    private final List<Integer> depths;
    private final Consumer<SweepEvent> listener;
    private final StallDetector stallDetector;
    private final Queue<Position> positions = new ArrayDeque<>();
    private final Queue<RowSchedule> rows = new ArrayDeque<>();
    private @Nullable Position position;
    private @Nullable MeasurementTask fidelityTask;
    private boolean isDepthUsable;
    private boolean isDriftDue;
    private int consecutiveFailedDepths;
    private @Nullable Sample lastFailure;
    private Task.EndVariant endTask;

    DepthSchedule(
            Settings settings,
            int runCount,
            VariantState state,
            double warmUpMsPerToken,
            Consumer<SweepEvent> listener) {
        this.settings = settings;
        this.runCount = runCount;
        this.state = state;
        this.listener = listener;
        variant = state.variant.name();
        depths = state.getSession().depths();
        stallDetector = new StallDetector(state.getSession().cacheVerification().isCold(), warmUpMsPerToken);
        isDriftDue = depths.size() > 1;
        endTask = new Task.EndVariant(variant, Outcome.COMPLETE, null, null);
        for (int concurrency : new TreeSet<>(settings.grid().concurrency())) {
            IntStream.range(0, depths.size()).forEach(index -> positions.add(new Position(concurrency, index)));
        }
    }

    Task getNextTask() {
        while (endTask.outcome() != Outcome.FAILED) {
            if (!rows.isEmpty()) {
                MeasurementTask task = rows.element().getNextTask();
                if (task != null) {
                    return task;
                }
                isDepthUsable |= rows.remove().hasUsableProbe();
            } else if (fidelityTask != null && isDepthUsable) {
                Task task = fidelityTask;
                fidelityTask = null;
                return task;
            } else if (position != null) {
                finishDepth(position);
            } else if (!positions.isEmpty()) {
                startDepth(positions.remove());
            } else if (isDriftDue) {
                isDriftDue = false;
                int concurrency = Collections.min(settings.grid().concurrency());
                addRow(Kind.DRIFT, listTestCases(depths.getFirst(), concurrency).getFirst(), false);
            } else {
                break;
            }
        }
        return endTask;
    }

    private void startDepth(Position next) {
        position = next;
        isDepthUsable = false;
        int depth = depths.get(next.depthIndex());
        int nextDepth = isLastDepth(next) ? Integer.MAX_VALUE : depths.get(next.depthIndex() + 1);
        List<TestCase> testCases = listTestCases(depth, next.concurrency());
        if (settings.fidelity()
                && next.concurrency() == 1
                && state.getFidelityHistory().isDue(depth)) {
            fidelityTask = new MeasurementTask(variant, ROUND, Kind.FIDELITY, testCases.getFirst(), 0, false);
        }
        for (TestCase testCase : testCases) {
            if (settings.grid().contextRows() && depth > 0) {
                addRow(Kind.CONTEXT, testCase, false);
            }
            // Fidelity probes evict the suffix, and a suffix past the next depth would be a cache hit for its probes.
            boolean isLast = fidelityTask == null && testCase.equals(testCases.getLast());
            addRow(Kind.PROBE, testCase, isLast && depth + testCase.pp() <= nextDepth);
        }
    }

    private void finishDepth(Position finished) {
        position = null;
        fidelityTask = null;
        consecutiveFailedDepths = isDepthUsable || isLastDepth(finished) ? 0 : consecutiveFailedDepths + 1;
        if (consecutiveFailedDepths == MAX_CONSECUTIVE_FAILED_DEPTHS) {
            String prefix = MAX_CONSECUTIVE_FAILED_DEPTHS + " consecutive depths had no valid sample; ";
            endTask = createEndTask(Outcome.FAILED, requireNonNull(lastFailure), prefix);
        } else {
            listener.accept(
                    new SweepEvent.DepthCompleted(variant, depths.get(finished.depthIndex()), finished.concurrency()));
        }
    }

    void recordFailure(TaskOutcome.Failed failure) {
        Sample sample = failure.lastSample();
        lastFailure = sample;
        if (!rows.element().recordFailure()) {
            return;
        }
        int depth = sample.testCase().depth();
        boolean isInRange = settings.grid().depths().indexOf(new Depth(depth, true)) > 0;
        if (isInRange && sample.faults().getFirst() == Fault.CONTEXT_OVERFLOW) {
            // The end of a range on a server that does not report its context size: the next level continues.
            endTask = endTask.outcome() == Outcome.COMPLETE ? createEndTask(Outcome.CONTEXT_FULL, sample, "") : endTask;
            positions.removeIf(later -> later.concurrency() == sample.testCase().concurrency());
            rows.clear();
            position = null;
            fidelityTask = null;
            consecutiveFailedDepths = 0;
        } else if (!failure.isRecoverable() || settings.execution().exitOnFirstFail()) {
            endTask = createEndTask(Outcome.FAILED, sample, "");
        }
    }

    private Task.EndVariant createEndTask(Outcome outcome, Sample failure, String prefix) {
        Fault fault = failure.faults().getFirst();
        String reason = prefix + NoteFormatter.describe(fault) + " ("
                + failure.validation().detail() + ").";
        if (outcome == Outcome.FAILED && (fault == Fault.TRUNCATED || fault == Fault.CONTEXT_OVERFLOW)) {
            reason += " Increase the server's context size, or set --context to it.";
        }
        return new Task.EndVariant(variant, outcome, failure.testCase().depth(), reason);
    }

    private boolean isLastDepth(Position candidate) {
        return candidate.depthIndex() == depths.size() - 1;
    }

    private void addRow(Kind kind, TestCase testCase, boolean reuseSuffix) {
        var lastRun = new MeasurementTask(variant, ROUND, kind, testCase, runCount - 1, reuseSuffix);
        rows.add(new RowSchedule(lastRun, state.getRuns(lastRun), stallDetector));
    }

    private List<TestCase> listTestCases(int depth, int concurrency) {
        return settings.grid().pp().stream()
                .flatMap(pp -> settings.grid().tg().stream().map(tg -> new TestCase(depth, pp, tg, concurrency)))
                .toList();
    }
}
