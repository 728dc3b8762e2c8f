package depthsweep.analysis;

import depthsweep.analysis.GateCheck.SlowRange;
import depthsweep.analysis.SpeedRatio.RatioPoint;
import java.util.List;
import java.util.Optional;
import org.hipparchus.distribution.continuous.NormalDistribution;
import org.hipparchus.distribution.continuous.TDistribution;

/**
 * Tests whether any range of consecutive depths has a ratio below a threshold.
 *
 * <p>A measured log ratio is the true one, plus a launch offset that all depths share, plus independent noise. Half of
 * the error rate bounds the offset. The other half bounds the noise, divided among all ranges (Bonferroni).
 */
public final class RangeCheck {
    /** The assumed standard deviation of the log ratio between two launches of one server. */
    public static final double LAUNCH_DEVIATION = 0.03;

    /** Range lengths grow by this fraction, which keeps the search O(n log n) for a log with many requests. */
    private static final int LENGTH_GROWTH_DIVISOR = 16;

    private RangeCheck() {}

    /**
     * Returns the range with the lowest upper bound, if that is below {@code minRatio}.
     *
     * @param errorRate the maximum probability of returning a range when no true ratio is below {@code minRatio}
     */
    static Optional<SlowRange> findRegression(SpeedRatio ratio, double minRatio, double errorRate) {
        List<RatioPoint> points = ratio.points();
        int pointCount = points.size();
        double[] logSums = new double[pointCount + 1];
        double[] varianceSums = new double[pointCount + 1];
        for (int i = 0; i < pointCount; i++) {
            RatioPoint point = points.get(i);
            logSums[i + 1] = logSums[i] + Math.log(point.value());
            varianceSums[i + 1] = varianceSums[i] + point.noise() * point.noise();
        }
        double rangeCount = pointCount * (pointCount + 1.0) / 2;
        double launchMargin = -new NormalDistribution(0, LAUNCH_DEVIATION).inverseCumulativeProbability(errorRate / 2);
        // Student's t, because the noise is estimated from the same depths.
        double quantile = -new TDistribution(pointCount).inverseCumulativeProbability(errorRate / 2 / rangeCount);

        SlowRange lowest = null;
        double lowestBound = Math.log(minRatio);
        for (int length = 1; length <= pointCount; length += Math.max(1, length / LENGTH_GROWTH_DIVISOR)) {
            for (int start = 0, end = length; end <= pointCount; start++, end++) {
                double mean = (logSums[end] - logSums[start]) / length;
                double standardError = Math.sqrt(varianceSums[end] - varianceSums[start]) / length;
                double bound = mean + launchMargin + quantile * standardError;
                if (bound < lowestBound) {
                    lowestBound = bound;
                    lowest = new SlowRange(ratio, points.subList(start, end), Math.exp(mean), Math.exp(bound));
                }
            }
        }
        return Optional.ofNullable(lowest);
    }
}
