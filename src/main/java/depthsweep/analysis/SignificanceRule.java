package depthsweep.analysis;

import depthsweep.analysis.SpeedRatio.RatioPoint;
import java.util.ArrayList;
import java.util.List;

/**
 * Decides which speed ratios are significant. Among many depths, some exceed any threshold by chance, so a difference
 * must hold at consecutive depths.
 */
public final class SignificanceRule {
    /** A smaller relative difference is never significant. */
    public static final double MIN_DIFFERENCE = 0.03;

    private static final int MIN_RUN_LENGTH = 3;
    private static final int MIN_POINTS_FOR_CONSENSUS = 8;
    /** A run at either end of the curve is significant at any length if it is this many standard deviations from 1. */
    private static final int MIN_ENDPOINT_STD_DEVS = 5;

    private SignificanceRule() {}

    /** {@code drift} is the sum of both series' relative drift. */
    static List<RatioPoint> markSignificant(List<RatioPoint> points, double drift) {
        int count = points.size();
        double[] noises = points.stream().mapToDouble(RatioPoint::noise).toArray();
        double meanMagnitude = Math.abs(SpeedRatio.computeMeanLog(points));
        boolean consensus = count >= MIN_POINTS_FOR_CONSENSUS && meanMagnitude > Curve.computeMedian(noises);
        int minRunLength = Math.min(count, Math.max(MIN_RUN_LENGTH, count / 32));
        List<RatioPoint> marked = new ArrayList<>();
        while (marked.size() < count) {
            int from = marked.size();
            RatioPoint head = points.get(from);
            List<RatioPoint> run = points.subList(from, count).stream()
                    .takeWhile(point -> point.isFaster() == head.isFaster())
                    .takeWhile(point -> exceedsMargin(point, Math.max(drift, (consensus ? 1 : 2) * point.noise())))
                    .toList();
            boolean atEndpoint = from == 0 || from + run.size() == count;
            boolean large =
                    run.stream().anyMatch(point -> point.getLogMagnitude() > MIN_ENDPOINT_STD_DEVS * point.noise());
            for (RatioPoint point : run.isEmpty() ? List.of(head) : run) {
                marked.add(point.withSignificance(run.size() >= minRunLength || (atEndpoint && large)));
            }
        }
        return List.copyOf(marked);
    }

    /** An interpolated point is significant only if the nearest measured one is, in the same direction. */
    static RatioPoint markInterpolated(RatioPoint point, RatioPoint nearest) {
        return point.withSignificance(
                nearest.significant() && nearest.isFaster() == point.isFaster() && exceedsMargin(point, 0));
    }

    private static boolean exceedsMargin(RatioPoint point, double margin) {
        return point.getLogMagnitude() > Math.log1p(Math.max(MIN_DIFFERENCE, margin));
    }
}
