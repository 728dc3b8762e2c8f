package depthsweep.series;

import java.util.List;

/**
 * One value of a metric.
 *
 * @param depth the nominal depth, as labelled
 * @param probeSize new prompt tokens for prefill metrics, generated tokens for the others
 * @param context the actual token count by which curves are compared: the cached tokens at the start of generation or
 *     of a cached prefill, or the whole prompt for a cold prefill
 * @param derived computed from other requests instead of measured directly
 */
public record Point(
        Metric metric,
        int depth,
        int probeSize,
        int concurrency,
        double context,
        Statistic statistic,
        boolean derived) {
    public Point {
        if (metric.isFidelity() != statistic instanceof Estimate) {
            throw new IllegalArgumentException("Metric " + metric + " has the wrong kind of statistic: " + statistic);
        }
    }

    /** Estimates a fidelity metric from one value per position or question. */
    public static Point ofFidelity(Metric metric, int depth, List<Double> values) {
        return new Point(metric, depth, values.size(), 1, depth, Estimate.of(metric, values), false);
    }

    public double getMean() {
        return statistic.mean();
    }

    /** Not for fidelity metrics, which have an {@link Estimate}. */
    public Summary getSummary() {
        return (Summary) statistic;
    }
}
