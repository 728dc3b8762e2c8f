package depthsweep.analysis;

import static java.util.Objects.requireNonNull;

import depthsweep.analysis.Mismatch.NotComparable;
import depthsweep.analysis.Mismatch.Reason;
import depthsweep.samplelog.entry.FidelityResult;
import depthsweep.samplelog.entry.FidelityResult.Distributions;
import depthsweep.samplelog.entry.ServerIdentity.WeightsMatch;
import depthsweep.samplelog.entry.TopLogprobs;
import depthsweep.series.Metric;
import depthsweep.series.Point;
import depthsweep.series.RunConditions;
import depthsweep.series.Series;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;

/** Computes KL divergence and top-1 agreement between the next-token distributions of two series. */
final class DistributionComparison {
    private DistributionComparison() {}

    /** Compares the baseline with its own repeats. */
    static List<Point> computeNoiseFloor(Series baseline) {
        List<Point> points = new ArrayList<>();
        for (FidelityResult result : baseline.fidelityResults()) {
            Distributions distributions = result.distributions();
            if (distributions != null) {
                points.addAll(computePoints(result.depth(), distributions.positions(), distributions.repeats()));
            }
        }
        return points;
    }

    /** Uses the depths at which both had the same prompt tokens, and adds any problems to {@code mismatches}. */
    static List<Point> compare(Series baseline, Series series, List<Mismatch> mismatches) {
        if (groupByDepth(series).isEmpty()) {
            return List.of();
        }
        Map<Integer, Distributions> references = groupByDepth(baseline);
        RunConditions conditions = series.conditions();
        WeightsMatch weights = baseline.conditions().identity().compareWeights(conditions.identity());
        boolean sameName = Objects.equals(baseline.conditions().model(), conditions.model());
        if (references.isEmpty()) {
            mismatches.add(new NotComparable(series, Reason.NO_BASELINE_DISTRIBUTIONS));
            return List.of();
        }
        if (weights == WeightsMatch.DIFFERENT || (weights == WeightsMatch.UNVERIFIED && !sameName)) {
            mismatches.add(new NotComparable(series, sameName ? Reason.WEIGHTS : Reason.MODEL));
            return List.of();
        }
        List<Point> points = new ArrayList<>();
        List<Integer> mismatchedDepths = new ArrayList<>();
        for (FidelityResult result : series.fidelityResults()) {
            Distributions distributions = result.distributions();
            Distributions reference = references.get(result.depth());
            if (distributions == null || reference == null) {
                continue;
            }
            if (!distributions.textDigest().equals(reference.textDigest())) {
                mismatches.add(new NotComparable(series, Reason.TEXT));
                return List.of();
            }
            if (distributions.promptDigest().equals(reference.promptDigest())) {
                points.addAll(computePoints(result.depth(), reference.positions(), distributions.positions()));
            } else {
                mismatchedDepths.add(result.depth());
            }
        }
        if (!mismatchedDepths.isEmpty()) {
            mismatches.add(new NotComparable(series.name(), Reason.TOKENS, mismatchedDepths));
        } else if (points.isEmpty()) {
            mismatches.add(new NotComparable(series, Reason.NO_SHARED_DEPTH));
        }
        if (!points.isEmpty() && weights == WeightsMatch.UNVERIFIED) {
            mismatches.add(new NotComparable(series, Reason.UNVERIFIED_WEIGHTS));
        }
        return List.copyOf(points);
    }

    private static Map<Integer, Distributions> groupByDepth(Series series) {
        return series.fidelityResults().stream()
                .filter(result -> result.distributions() != null)
                .collect(Collectors.toMap(
                        FidelityResult::depth, result -> requireNonNull(result.distributions()), (_, later) -> later));
    }

    private static List<Point> computePoints(int depth, List<TopLogprobs> references, List<TopLogprobs> others) {
        List<Double> kl = new ArrayList<>();
        List<Double> top1 = new ArrayList<>();
        for (int i = 0; i < Math.min(references.size(), others.size()); i++) {
            TopLogprobs reference = references.get(i);
            TopLogprobs other = others.get(i);
            if (reference.hasTokens() && other.hasTokens()) {
                kl.add(KlDivergence.computeLowerBound(reference, other));
                top1.add(reference.tokens()[0] == other.tokens()[0] ? 1.0 : 0.0);
            }
        }
        return kl.isEmpty()
                ? List.of()
                : List.of(Point.ofFidelity(Metric.KL, depth, kl), Point.ofFidelity(Metric.TOP1, depth, top1));
    }
}
