package depthsweep.metrics;

import static depthsweep.metrics.StallClassifier.findSlowestOtherRate;
import static depthsweep.metrics.StallClassifier.isStalled;

import depthsweep.samplelog.entry.Fault;
import depthsweep.samplelog.entry.Sample;
import depthsweep.samplelog.entry.SampleId;
import depthsweep.series.CellWarning;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The attempts at one test case, and their selection. A batch is the requests that the clients sent concurrently. */
public final class RunAttempts {
    private record RunKey(int round, int run) {}

    private static final Comparator<RunKey> RUN_ORDER =
            Comparator.comparingInt(RunKey::round).thenComparingInt(RunKey::run);

    /** Each run's batches, in measurement order. */
    private final Map<RunKey, List<List<Sample>>> attemptsByRun = new TreeMap<>(RUN_ORDER);

    /** The batches selected for one phase, and warnings about the others. */
    record Selection(List<List<Sample>> batches, Set<CellWarning> warnings) {}

    /** {@code samples} are in measurement order, and may include failed fills. */
    public RunAttempts(List<Sample> samples) {
        samples.forEach(this::add);
    }

    /** A fill's attempt index can equal a probe's, so batches are also delimited by adjacency. */
    public void add(Sample sample) {
        SampleId id = sample.id();
        var attempts = attemptsByRun.computeIfAbsent(new RunKey(id.round(), id.run()), _ -> new ArrayList<>());
        SampleId last = attempts.isEmpty() ? null : attempts.getLast().getLast().id();
        if (last == null
                || last.role() != id.role()
                || last.attempt() != id.attempt()
                || last.client() >= id.client()) {
            attempts.add(new ArrayList<>());
        }
        attempts.getLast().add(sample);
    }

    private List<List<Sample>> getAttempts(int round, int run) {
        return attemptsByRun.getOrDefault(new RunKey(round, run), List.of());
    }

    /** The index of the run's next attempt. */
    public int getNextAttempt(int round, int run) {
        return getAttempts(round, run).stream()
                .mapToInt(batch -> batch.getFirst().id().attempt() + 1)
                .max()
                .orElse(0);
    }

    /** Whether the run has a valid rate, so that resuming skips it. */
    public boolean isMeasured(int round, int run) {
        return getAttempts(round, run).stream()
                .anyMatch(batch -> isPassing(batch, Sample::isUsable)
                        && (Phase.PREFILL.computeRate(batch) != null || Phase.DECODE.computeRate(batch) != null));
    }

    /** For each run, its last complete batch in which every sample satisfies {@code predicate}. */
    public List<List<Sample>> findPassingBatches(Predicate<Sample> predicate) {
        List<List<Sample>> batches = new ArrayList<>();
        for (List<List<Sample>> attempts : attemptsByRun.values()) {
            for (List<Sample> batch : attempts.reversed()) {
                if (isPassing(batch, predicate)) {
                    batches.add(batch);
                    break;
                }
            }
        }
        return batches;
    }

    /** Requires a matching sample from every client. Not a stream: a long report calls this a million times. */
    private static boolean isPassing(List<Sample> batch, Predicate<Sample> predicate) {
        for (Sample sample : batch) {
            if (!predicate.test(sample)) {
                return false;
            }
        }
        return batch.size() == batch.getFirst().testCase().concurrency();
    }

    int countRuns() {
        return attemptsByRun.size();
    }

    /** The number of runs whose repeat showed that the original stalled in {@code phase}. */
    int countStalls(Phase phase) {
        return (int) attemptsByRun.values().stream()
                .map(attempts -> findRepeat(attempts, phase))
                .filter(repeat -> repeat != null && repeat.isOriginalStalled(phase))
                .count();
    }

    /** A run's first two attempts that are valid for a phase. */
    private record RepeatedRun(List<Sample> original, List<Sample> repeat) {
        boolean isOriginalStalled(Phase phase) {
            return isStalled(phase, original, findSlowestOtherRate(phase, List.of(original, repeat), 0));
        }
    }

    private static @Nullable RepeatedRun findRepeat(List<List<Sample>> attempts, Phase phase) {
        if (attempts.size() < 2) {
            return null;
        }
        List<List<Sample>> validAttempts = new ArrayList<>(attempts);
        validAttempts.removeIf(batch -> !isPassing(batch, phase::isValidIn));
        return validAttempts.size() < 2 ? null : new RepeatedRun(validAttempts.get(0), validAttempts.get(1));
    }

    /** Replaces a stalled attempt with its repeat, unless stalls recur: that would overstate the server's rate. */
    Selection select(Phase phase, boolean stallsRecur) {
        List<List<Sample>> batches = findPassingBatches(phase::isValidIn);
        Set<CellWarning> warnings = findFaultWarnings(phase, batches.isEmpty());
        boolean recurs = stallsRecur || countStalls(phase) > 1;
        List<List<Sample>> selected = new ArrayList<>(batches);
        for (int index = 0; index < batches.size(); index++) {
            SampleId id = batches.get(index).getFirst().id();
            RepeatedRun repeat = findRepeat(getAttempts(id.round(), id.run()), phase);
            if (repeat != null) {
                Double otherRate = findSlowestOtherRate(phase, batches, index);
                boolean isRepeatStalled = isStalled(phase, repeat.repeat(), otherRate);
                boolean hasStall = repeat.isOriginalStalled(phase)
                        || (isRepeatStalled && isStalled(phase, repeat.original(), otherRate));
                boolean isReplaced = hasStall && !isRepeatStalled && !recurs;
                // Otherwise the repeat was for a fault in the other phase, and the last attempt is kept.
                if (hasStall || isPassing(repeat.original(), Sample::isValid)) {
                    selected.set(index, isReplaced ? repeat.repeat() : repeat.original());
                }
                if (hasStall) {
                    warnings.add(new CellWarning.Stall(isReplaced));
                }
            }
        }
        if (!warnings.contains(new CellWarning.Stall(false)) && StallClassifier.hasSlowRun(phase, selected)) {
            warnings.add(new CellWarning.SlowRun());
        }
        return new Selection(selected, warnings);
    }

    /** Why runs were retried or excluded, among the faults that invalidate {@code phase}. */
    private Set<CellWarning> findFaultWarnings(Phase phase, boolean isMetricOmitted) {
        Set<CellWarning> warnings = new LinkedHashSet<>();
        for (List<List<Sample>> attempts : attemptsByRun.values()) {
            if (attempts.size() > 1 || !isPassing(attempts.getFirst(), Sample::isValid)) {
                boolean hasValidAttempt = attempts.stream().anyMatch(batch -> isPassing(batch, phase::isValidIn));
                Lists.flatten(attempts).stream()
                        .flatMap(sample -> sample.faults().stream()
                                .filter(phase::isInvalidatedBy)
                                .map(fault -> hasValidAttempt
                                        ? createRetryWarning(sample, fault)
                                        : new CellWarning.InvalidRuns(fault, isMetricOmitted)))
                        .findFirst()
                        .ifPresent(warnings::add);
            }
        }
        return warnings;
    }

    private static CellWarning createRetryWarning(Sample sample, Fault fault) {
        boolean isCacheFault = fault == Fault.CACHE_LOST || fault == Fault.UNEXPECTED_HIT;
        boolean isInferred = isCacheFault && sample.counts().cached() == null;
        return isInferred ? new CellWarning.Rechecked() : new CellWarning.Retried(fault);
    }
}
