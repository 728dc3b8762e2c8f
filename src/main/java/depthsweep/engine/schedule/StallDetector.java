package depthsweep.engine.schedule;

import depthsweep.metrics.Phase;
import depthsweep.metrics.RunAttempts;
import depthsweep.metrics.StallClassifier;
import depthsweep.samplelog.entry.Sample;
import depthsweep.samplelog.entry.SampleId;
import depthsweep.samplelog.entry.TestCase;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Selects runs to repeat: those that are slower than their row's other runs or, if single, than lower depths. */
final class StallDetector {
    private record CurveKey(Phase phase, int pp, int tg, int concurrency) {}

    /** The time per token at a mean context length. */
    private record CostPoint(double contextTokens, double secondsPerToken) {}

    private final Map<CurveKey, List<CostPoint>> curves = new HashMap<>();
    private final boolean isCold;
    private final double warmUpMsPerToken;

    StallDetector(boolean isCold, double warmUpMsPerToken) {
        this.isCold = isCold;
        this.warmUpMsPerToken = warmUpMsPerToken;
    }

    /** Returns the indices of the runs of the task's row and round that are stalled in either phase. */
    Set<Integer> findStalledRuns(RunAttempts runs, MeasurementTask task) {
        // With a cache, a context row prefills about one token.
        List<Phase> phases = task.kind() == MeasurementTask.Kind.CONTEXT && !isCold
                ? List.of(Phase.DECODE)
                : List.of(Phase.values());
        Set<Integer> stalledRuns = new LinkedHashSet<>();
        for (Phase phase : phases) {
            List<List<Sample>> batches =
                    runs.findPassingBatches(sample -> sample.id().round() == task.round() && phase.isValidIn(sample));
            for (int i = 0; i < batches.size(); i++) {
                SampleId id = batches.get(i).getFirst().id();
                Double expectedRate = batches.size() > 1
                        ? StallClassifier.findSlowestOtherRate(phase, batches, i)
                        : estimateRate(phase, id.testCase());
                if (StallClassifier.isStalled(phase, batches.get(i), expectedRate)) {
                    stalledRuns.add(id.run());
                }
            }
        }
        return stalledRuns;
    }

    /** Appends the test case's highest rate in each phase, after any repeats, to that phase's curve. */
    void recordRuns(TestCase testCase, RunAttempts runs) {
        for (Phase phase : Phase.values()) {
            runs.findPassingBatches(phase::isValidIn).stream()
                    .filter(batch -> StallClassifier.isComparable(phase, batch))
                    .flatMap(batch -> Stream.ofNullable(phase.computeRate(batch)))
                    .max(Double::compare)
                    .ifPresent(rate -> getCurve(phase, testCase)
                            .add(new CostPoint(getMeanContextTokens(phase, testCase), 1 / rate)));
        }
    }

    /** Extrapolates time per token from the last two points, or the origin and one. A negative slope counts as 0. */
    private @Nullable Double estimateRate(Phase phase, TestCase testCase) {
        double contextTokens = getMeanContextTokens(phase, testCase);
        List<CostPoint> curve = getCurve(phase, testCase).stream()
                .filter(cost -> cost.contextTokens() <= contextTokens)
                .toList();
        if (curve.isEmpty()) {
            // The warm-up does not predict the speed of concurrent clients.
            return phase == Phase.PREFILL && testCase.depth() == 0 && testCase.concurrency() == 1
                    ? 1e3 / warmUpMsPerToken
                    : null;
        }
        CostPoint last = curve.getLast();
        CostPoint previous = curve.size() > 1 ? curve.get(curve.size() - 2) : new CostPoint(0, 0);
        double slope = (last.secondsPerToken() - previous.secondsPerToken())
                / (last.contextTokens() - previous.contextTokens());
        return 1 / (last.secondsPerToken() + (slope > 0 ? slope * (contextTokens - last.contextTokens()) : 0));
    }

    private List<CostPoint> getCurve(Phase phase, TestCase testCase) {
        return curves.computeIfAbsent(
                new CurveKey(phase, testCase.pp(), testCase.tg(), testCase.concurrency()), _ -> new ArrayList<>());
    }

    private double getMeanContextTokens(Phase phase, TestCase testCase) {
        double promptTokens = testCase.depth() + testCase.pp();
        return phase == Phase.DECODE ? promptTokens : isCold ? promptTokens / 2 : promptTokens - testCase.pp() / 2.0;
    }
}
