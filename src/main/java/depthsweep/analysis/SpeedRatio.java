package depthsweep.analysis;

import static java.util.Comparator.comparingDouble;
import static java.util.Objects.requireNonNullElse;

import depthsweep.analysis.Curve.InterpolatedValue;
import depthsweep.series.Metric;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One curve's speed divided by the baseline's, over the range that both cover. */
public record SpeedRatio(Curve curve, Curve baseline, List<RatioPoint> points) {
    /** An insignificant ratio further than this from 1 is reported as inconclusive, not as equal. */
    private static final double PARITY_TOLERANCE = 0.05;

    /** {@code position} is on the comparison's x axis, and {@code noise} is the relative standard deviation. */
    public record RatioPoint(double position, double context, double value, double noise, boolean significant) {
        double getLogMagnitude() {
            return Math.abs(Math.log(value));
        }

        public boolean isNearParity() {
            return getLogMagnitude() <= Math.log1p(PARITY_TOLERANCE);
        }

        boolean isFaster() {
            return value > 1;
        }

        RatioPoint withSignificance(boolean isSignificant) {
            return new RatioPoint(position, context, value, noise, isSignificant);
        }
    }

    /** Returns null if the two curves' ranges do not overlap. */
    static @Nullable SpeedRatio of(Curve curve, Curve baseline, XAxisMode axis) {
        // Use the sparser curve's positions, so that the denser curve is the one interpolated.
        return Stream.of(curve, baseline)
                .map(grid -> grid.points().stream()
                        .map(point -> computePoint(curve, baseline, axis.getPosition(point), point.context()))
                        .flatMap(Optional::stream)
                        .toList())
                .filter(points -> !points.isEmpty())
                .reduce((first, second) -> second.size() < first.size() ? second : first)
                .map(points -> SignificanceRule.markSignificant(points, getDrift(curve) + getDrift(baseline)))
                .map(points -> new SpeedRatio(curve, baseline, points))
                .orElse(null);
    }

    private static Optional<RatioPoint> computePoint(Curve curve, Curve baseline, double position, double context) {
        InterpolatedValue value = curve.interpolateAt(context, XAxisMode.CONTEXT);
        InterpolatedValue reference = baseline.interpolateAt(context, XAxisMode.CONTEXT);
        if (value == null || reference == null) {
            return Optional.empty();
        }
        double noise = Math.hypot(value.noise(), reference.noise());
        return Optional.of(new RatioPoint(position, context, value.mean() / reference.mean(), noise, false));
    }

    private static double getDrift(Curve curve) {
        return requireNonNullElse(curve.series().conditions().drift(), 0.0);
    }

    static double computeMeanLog(List<RatioPoint> points) {
        return points.stream().collect(Collectors.averagingDouble(point -> Math.log(point.value())));
    }

    public Metric getMetric() {
        return curve.getMetric();
    }

    public boolean isDerived() {
        return curve.isDerived() || baseline.isDerived();
    }

    public double computeGeometricMean() {
        return Math.exp(computeMeanLog(points));
    }

    public boolean isNearParity() {
        return Math.abs(computeMeanLog(points)) <= Math.log1p(PARITY_TOLERANCE);
    }

    public List<RatioPoint> getSignificantPoints() {
        return points.stream().filter(RatioPoint::significant).toList();
    }

    /** Empty outside the shared range. */
    public Optional<RatioPoint> interpolateAt(double position, double context) {
        RatioPoint nearest = Collections.min(points, comparingDouble(point -> Math.abs(point.context() - context)));
        return computePoint(curve, baseline, position, context)
                .map(point -> SignificanceRule.markInterpolated(point, nearest));
    }

    /** Finds the positions at which a significant difference changes sign. */
    List<Finding> findCrossovers() {
        List<Finding> crossovers = new ArrayList<>();
        List<Double> crossings = new ArrayList<>();
        RatioPoint lastSignificant = null;
        RatioPoint previous = points.getFirst();
        for (RatioPoint point : points) {
            if (previous.isFaster() != point.isFaster()) {
                double fraction = previous.getLogMagnitude() / (previous.getLogMagnitude() + point.getLogMagnitude());
                crossings.add(Curve.interpolate(previous.position(), point.position(), fraction));
            }
            if (point.significant()) {
                if (lastSignificant != null && lastSignificant.isFaster() != point.isFaster()) {
                    // Noise causes many crossings near a ratio of 1, so use the median one.
                    crossovers.add(new Finding.Crossover(this, crossings.get(crossings.size() / 2), point.isFaster()));
                }
                lastSignificant = point;
                crossings.clear();
            }
            previous = point;
        }
        return crossovers;
    }
}
