package depthsweep.analysis;

import static depthsweep.analysis.Curve.getMsPerToken;
import static depthsweep.analysis.Curve.interpolate;

import depthsweep.common.NumberFormats;
import depthsweep.series.Point;
import java.util.List;
import org.hipparchus.stat.regression.SimpleRegression;
import org.jspecify.annotations.Nullable;

/**
 * How one speed changes with depth.
 *
 * @param retainedFraction the speed at the last point divided by the speed at the first
 * @param fit over the points before any cliff; null if there are fewer than three
 */
public record CurveSummary(
        Curve curve,
        double retainedFraction,
        @Nullable HalfSpeedDepth halfSpeedDepth,
        @Nullable LinearFit fit,
        @Nullable Cliff cliff) {
    private static final double MIN_EXTRAPOLATION_R_SQUARED = 0.9;
    /** Limits extrapolation to this multiple of the last measured position. */
    private static final int MAX_EXTRAPOLATION_FACTOR = 8;

    private static final double MAX_SMOOTH_NOISE = 0.1;

    /** If {@code extrapolated}, the position is on the fitted line, beyond the measured range. */
    public record HalfSpeedDepth(double position, boolean extrapolated) {}

    /**
     * Milliseconds per token as a linear function of the context.
     *
     * @param rSquared null for a constant curve
     */
    public record LinearFit(
            double baseMs, double msPerK, @Nullable Double rSquared) {}

    /** {@code curve} must have at least two points. */
    static CurveSummary of(Curve curve, XAxisMode axis) {
        Cliff cliff = Cliff.findFirst(curve);
        List<Point> points = curve.points();
        List<Point> trendPoints = cliff == null ? points : points.subList(0, points.indexOf(cliff.after()));
        HalfSpeedDepth halfSpeed = findHalfSpeedDepth(points, axis);
        if (halfSpeed == null && cliff == null) {
            halfSpeed = extrapolateHalfSpeedDepth(points, axis);
        }
        double retainedFraction = curve.getLast().getMean() / curve.getFirst().getMean();
        return new CurveSummary(curve, retainedFraction, halfSpeed, fitLine(trendPoints), cliff);
    }

    /** Whether a cliff could not have been detected. */
    public boolean hasTooFewDepths() {
        return curve.points().size() < Cliff.MIN_POINTS;
    }

    public boolean isNoisy() {
        return curve.noise() > MAX_SMOOTH_NOISE;
    }

    static SimpleRegression fitRegression(List<Point> points, XAxisMode axis, boolean hasIntercept) {
        var regression = new SimpleRegression(hasIntercept);
        points.forEach(point -> regression.addData(axis.getPosition(point), getMsPerToken(point)));
        return regression;
    }

    private static @Nullable LinearFit fitLine(List<Point> points) {
        SimpleRegression line = fitRegression(points, XAxisMode.CONTEXT, /* hasIntercept= */ true);
        if (points.size() < 3 || Double.isNaN(line.getSlope())) {
            return null;
        }
        double totalSumSquares = line.getTotalSumSquares();
        // A negative time per token is impossible, so refit through the origin.
        if (line.getIntercept() < 0) {
            line = fitRegression(points, XAxisMode.CONTEXT, /* hasIntercept= */ false);
        }
        double rSquared = 1 - line.getSumSquaredErrors() / totalSumSquares;
        return new LinearFit(
                line.getIntercept(), line.getSlope() * NumberFormats.K, Double.isNaN(rSquared) ? null : rSquared);
    }

    /** Finds where the speed stays below half of the first, so that one slow sample is ignored. */
    private static @Nullable HalfSpeedDepth findHalfSpeedDepth(List<Point> points, XAxisMode axis) {
        double halfSpeedMs = 2 * getMsPerToken(points.getFirst());
        int firstSlowIndex = points.size();
        while (getMsPerToken(points.get(firstSlowIndex - 1)) >= halfSpeedMs) {
            firstSlowIndex--;
        }
        if (firstSlowIndex == points.size()) {
            return null;
        }
        Point before = points.get(firstSlowIndex - 1);
        Point after = points.get(firstSlowIndex);
        double fraction = (halfSpeedMs - getMsPerToken(before)) / (getMsPerToken(after) - getMsPerToken(before));
        return new HalfSpeedDepth(interpolate(axis.getPosition(before), axis.getPosition(after), fraction), false);
    }

    private static @Nullable HalfSpeedDepth extrapolateHalfSpeedDepth(List<Point> points, XAxisMode axis) {
        SimpleRegression line = fitRegression(points, axis, /* hasIntercept= */ true);
        double position = (2 * getMsPerToken(points.getFirst()) - line.getIntercept()) / line.getSlope();
        double end = axis.getPosition(points.getLast());
        boolean linear = points.size() >= 3 && line.getRSquare() >= MIN_EXTRAPOLATION_R_SQUARED;
        boolean inRange = position > end && position <= MAX_EXTRAPOLATION_FACTOR * end;
        return linear && line.getSlope() > 0 && inRange ? new HalfSpeedDepth(position, true) : null;
    }
}
