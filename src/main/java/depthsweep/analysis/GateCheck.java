package depthsweep.analysis;

import depthsweep.analysis.SpeedRatio.RatioPoint;
import depthsweep.series.Metric;
import java.util.List;

/** One result of the {@code --fail-below} check. Only a {@link PooledRatio} can pass. */
public sealed interface GateCheck {
    default boolean hasPassed() {
        return this instanceof PooledRatio(var ratio, var minRatio) && ratio.computeGeometricMean() >= minRatio;
    }

    record PooledRatio(SpeedRatio ratio, double minRatio) implements GateCheck {}

    /** {@code mean} is the geometric mean over {@code points}, and {@code upperBound} its one-sided confidence limit. */
    record SlowRange(SpeedRatio ratio, List<RatioPoint> points, double mean, double upperBound) implements GateCheck {}

    /** The series lacks {@code metric} at {@code depths}, or entirely if that is empty. */
    record MissingMetric(String name, Metric metric, int concurrency, List<Integer> depths) implements GateCheck {}

    /** The series ends before the last point of {@code reference}. */
    record EndsEarly(String name, Curve reference) implements GateCheck {}

    record Incomplete(String name) implements GateCheck {}

    record Unmeasured(String name) implements GateCheck {}

    /** This and the following results are usage errors: the gate cannot be evaluated. */
    record NoCandidate() implements GateCheck {}

    record NoOverlap(String name) implements GateCheck {}

    record BaselineGap(String name, GateCheck gap) implements GateCheck {}
}
