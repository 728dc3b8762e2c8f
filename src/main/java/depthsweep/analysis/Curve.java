package depthsweep.analysis;

import depthsweep.series.Metric;
import depthsweep.series.Point;
import depthsweep.series.Series;
import depthsweep.series.Summary;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.hipparchus.stat.StatUtils;
import org.jspecify.annotations.Nullable;

/**
 * One metric of one series at one probe size and concurrency, in ascending order of context.
 *
 * @param qualifier distinguishes it from the series' other curves of the metric, as in {@code tg128 c2}; may be empty
 * @param noise the relative standard deviation of a speed: between runs or between adjacent depths, whichever is larger
 */
public record Curve(Series series, String qualifier, List<Point> points, double noise) {
    private static final double RELATIVE_TOLERANCE = 0.01;
    /** A BOS token or a few template tokens must not make two contexts near zero differ. */
    private static final int TOLERANCE_TOKENS = 16;
    /** With fewer points, curvature or a cliff would be mistaken for noise. */
    private static final int MIN_POINTS_FOR_RESIDUALS = 8;
    /** Used if there is one run per depth and too few depths to estimate the noise. */
    private static final double DEFAULT_NOISE = 0.03;
    /** Converts the median residual from the line through a point's neighbours to one point's standard deviation. */
    private static final double MEDIAN_TO_STD_DEV = 1.4826 / Math.sqrt(1.5);

    /**
     * The curve's value at one position.
     *
     * @param noise the standard deviation as a fraction of {@code mean}
     * @param interpolated false if the curve has a point at this position
     */
    public record InterpolatedValue(double context, double mean, double noise, boolean interpolated, boolean derived) {}

    Curve(Series series, String qualifier, List<Point> points) {
        this(series, qualifier, List.copyOf(points), estimateNoise(points));
    }

    public Point getFirst() {
        return points.getFirst();
    }

    public Point getLast() {
        return points.getLast();
    }

    public Metric getMetric() {
        return getFirst().metric();
    }

    public int getConcurrency() {
        return getFirst().concurrency();
    }

    int getProbeSize() {
        return getFirst().probeSize();
    }

    public boolean isDerived() {
        return points.stream().anyMatch(Point::derived);
    }

    public boolean isSinglePosition(XAxisMode axis) {
        return isSamePosition(axis.getStart(this), axis.getEnd(this));
    }

    boolean hasSingleProbeSize() {
        return points.stream().allMatch(point -> point.probeSize() == getProbeSize());
    }

    /** Null outside the measured range. Rates are interpolated as time per token, which is linear in the context. */
    public @Nullable InterpolatedValue interpolateAt(double position, XAxisMode axis) {
        int upperIndex = 0;
        for (int end = points.size(); upperIndex < end; ) {
            int middle = (upperIndex + end) >>> 1;
            if (axis.getPosition(points.get(middle)) < position) {
                upperIndex = middle + 1;
            } else {
                end = middle;
            }
        }
        Point low = points.get(Math.max(0, upperIndex - 1));
        Point high = points.get(Math.min(upperIndex, points.size() - 1));
        Point nearest = position - axis.getPosition(low) < axis.getPosition(high) - position ? low : high;
        if (isSamePosition(axis.getPosition(nearest), position)) {
            return new InterpolatedValue(
                    nearest.context(), nearest.getMean(), getNoiseAt(nearest), false, nearest.derived());
        }
        if (upperIndex == 0 || upperIndex == points.size()) {
            return null;
        }
        double fraction = (position - axis.getPosition(low)) / (axis.getPosition(high) - axis.getPosition(low));
        double mean = getMetric().getUnit() == Metric.Unit.TOKENS_PER_SECOND
                ? 1000 / interpolate(getMsPerToken(low), getMsPerToken(high), fraction)
                : interpolate(low.getMean(), high.getMean(), fraction);
        double context = interpolate(low.context(), high.context(), fraction);
        double maxNoise = Math.max(getNoiseAt(low), getNoiseAt(high));
        return new InterpolatedValue(context, mean, maxNoise, true, low.derived() || high.derived());
    }

    double getNoiseAt(Point point) {
        return Math.max(noise, getRelativeStdDev(point));
    }

    public static Stream<Point> streamPoints(List<Curve> curves) {
        return curves.stream().flatMap(curve -> curve.points().stream());
    }

    public static boolean isSamePosition(double a, double b) {
        return Math.abs(a - b) <= Math.max(TOLERANCE_TOKENS, RELATIVE_TOLERANCE * Math.max(a, b));
    }

    static boolean isAtLeast(double position, double minPosition) {
        return position > minPosition || isSamePosition(position, minPosition);
    }

    static double getMsPerToken(Point point) {
        return 1000 / point.getMean();
    }

    static double interpolate(double from, double to, double fraction) {
        return from + fraction * (to - from);
    }

    private static double getRelativeStdDev(Point point) {
        double stdDev = point.statistic() instanceof Summary summary ? summary.getStdDevOrZero() : 0;
        return stdDev == 0 ? 0 : stdDev / point.getMean();
    }

    private static double estimateNoise(List<Point> points) {
        Metric metric = points.getFirst().metric();
        if (!metric.isPrefill() && metric != Metric.TG) {
            return 0;
        }
        double[] stdDevs = points.stream()
                .filter(point -> point.getSummary().stdDev() != null)
                .mapToDouble(Curve::getRelativeStdDev)
                .toArray();
        if (points.size() < MIN_POINTS_FOR_RESIDUALS) {
            return stdDevs.length == 0 ? DEFAULT_NOISE : computeMedian(stdDevs);
        }
        double[] residuals = IntStream.range(1, points.size() - 1)
                .mapToDouble(i -> computeResidual(points.get(i - 1), points.get(i), points.get(i + 1)))
                .toArray();
        return Math.max(stdDevs.length == 0 ? 0 : computeMedian(stdDevs), computeMedian(residuals) * MEDIAN_TO_STD_DEV);
    }

    private static double computeResidual(Point before, Point point, Point after) {
        double width = after.context() - before.context();
        double fraction = width == 0 ? 0.5 : (point.context() - before.context()) / width;
        double expectedMs = interpolate(getMsPerToken(before), getMsPerToken(after), fraction);
        return Math.abs(Math.log(getMsPerToken(point) / expectedMs));
    }

    static double computeMedian(double[] values) {
        return StatUtils.percentile(values, 50);
    }
}
