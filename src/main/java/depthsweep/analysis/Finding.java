package depthsweep.analysis;

import static java.util.Comparator.comparingDouble;

import depthsweep.series.Metric;
import depthsweep.series.Point;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One result of a comparison. */
public sealed interface Finding {
    record NoSpeed() implements Finding {}

    /** None of the {@code ratios}, which are of one metric, has a significant point. */
    record NoDifference(List<SpeedRatio> ratios) implements Finding {}

    record Difference(SpeedRatio ratio) implements Finding {}

    /** The extremes of several significant ratios. {@code otherCount} more curves were compared. */
    record DifferenceRange(SpeedRatio fastest, SpeedRatio slowest, int otherCount) implements Finding {}

    /** The curve that reaches the largest context, if no ratio exists. */
    record SingleCurve(Curve curve) implements Finding {}

    record CliffFound(Curve curve, Cliff cliff) implements Finding {}

    /** If {@code fasterBeyond}, the curve is faster than the baseline at larger positions. */
    record Crossover(SpeedRatio ratio, double position, boolean fasterBeyond) implements Finding {}

    record Slowdown(Cause cause, Observation slow, Observation reference) implements Finding {
        public enum Cause {
            VRAM_LIKELY,
            VRAM_POSSIBLE,
            THROTTLING,
            SPECULATION
        }
    }

    /** A point of a decode curve, with access to the other metrics that were measured with it. */
    record Observation(Curve curve, Point point) {
        public @Nullable Double findValue(Metric metric) {
            return curve.series().getPoints(metric).stream()
                    .filter(other -> other.depth() == point.depth() && other.concurrency() == point.concurrency())
                    .min(comparingDouble(other -> Math.abs(other.context() - point.context())))
                    .map(Point::getMean)
                    .orElse(null);
        }
    }
}
