package depthsweep.analysis;

import depthsweep.series.Point;
import java.util.List;
import org.hipparchus.stat.regression.SimpleRegression;
import org.jspecify.annotations.Nullable;

/**
 * A sustained drop in speed that the preceding trend does not predict.
 *
 * @param before the last point on the trend
 * @param after the first point below it
 */
public record Cliff(Point before, Point after) {
    static final int MIN_POINTS = 3;

    private static final int TREND_POINTS = 8;
    private static final int CONFIRMATION_POINTS = 3;
    /** Time per token must exceed the trend by this fraction, and by {@link #MIN_STD_DEVS} standard deviations. */
    private static final double MIN_EXCESS = 0.3;

    private static final int MIN_STD_DEVS = 5;
    /** Higher than {@link #MIN_EXCESS}, because a single run at the last depth may have stalled. */
    private static final double MIN_SINGLE_RUN_EXCESS = 1;

    static @Nullable Cliff findFirst(Curve curve) {
        List<Point> points = curve.points();
        for (int i = MIN_POINTS - 1; i < points.size(); i++) {
            List<Point> before = points.subList(Math.max(0, i - TREND_POINTS), i);
            List<Point> after = points.subList(i, Math.min(points.size(), i + CONFIRMATION_POINTS));
            if (exceedsTrend(curve, before, after)) {
                return new Cliff(before.getLast(), after.getFirst());
            }
        }
        return null;
    }

    private static boolean exceedsTrend(Curve curve, List<Point> before, List<Point> after) {
        SimpleRegression trend = CurveSummary.fitRegression(before, XAxisMode.CONTEXT, /* hasIntercept= */ true);
        double meanContext =
                before.stream().mapToDouble(Point::context).average().orElseThrow();
        double meanMs = trend.predict(meanContext);
        boolean singleRun = after.size() == 1 && after.getFirst().getSummary().stdDev() == null;
        for (int i = 0; i < after.size(); i++) {
            Point point = after.get(i);
            double offset = point.context() - meanContext;
            // A negative slope is warm-up or noise. Extrapolating it would make a flat curve look like a cliff.
            double expectedMs = meanMs + Math.max(0, trend.getSlope()) * offset;
            double leverage = 1.0 / before.size() + offset * offset / trend.getXSumSquares();
            double noise =
                    Math.hypot(curve.getNoiseAt(point), curve.noise() * Math.sqrt(leverage) * meanMs / expectedMs);
            double minExcess = Math.max(singleRun ? MIN_SINGLE_RUN_EXCESS : MIN_EXCESS, MIN_STD_DEVS * noise);
            // A drop may span two depths, so the first needs only half of the excess.
            double requiredExcess = i == 0 && after.size() > 1 ? minExcess / 2 : minExcess;
            boolean exceeded = Curve.getMsPerToken(point) > expectedMs * (1 + requiredExcess);
            if (!exceeded) {
                return false;
            }
        }
        return true;
    }
}
