package depthsweep.analysis;

import static depthsweep.analysis.Curve.streamPoints;

import depthsweep.analysis.Curve.InterpolatedValue;
import depthsweep.series.Point;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/** The quantity that gives a point's x position. */
public enum XAxisMode {
    /** The nominal depth. Used if each depth corresponds to the same context in every series. */
    DEPTH,
    CONTEXT;

    private static final double RELATIVE_TOLERANCE = 0.05;
    private static final int TOLERANCE_TOKENS = 256;
    /** A single point whose context exceeds its depth by more than this is positioned by context. */
    private static final int MAX_PROBE_TOKENS = 8192;

    public double getPosition(Point point) {
        return this == DEPTH ? point.depth() : point.context();
    }

    public double getStart(Curve curve) {
        return getPosition(curve.getFirst());
    }

    public double getEnd(Curve curve) {
        return getPosition(curve.getLast());
    }

    /** Returns the distinct positions of all points, in ascending order. */
    public List<Double> listPositions(List<Curve> curves) {
        return streamPoints(curves).map(this::getPosition).distinct().sorted().toList();
    }

    /** Whether {@link #DEPTH} suits {@code curves}, which are of one metric. */
    static boolean hasConsistentDepths(List<Curve> curves) {
        if (curves.isEmpty()) {
            return true;
        }
        Curve longest = Collections.max(
                curves, Comparator.comparingInt(curve -> curve.points().size()));
        return curves.stream().allMatch(XAxisMode::hasUsableDepths)
                && streamPoints(curves).allMatch(point -> matchesContext(point, longest));
    }

    private static boolean hasUsableDepths(Curve curve) {
        List<Point> points = curve.points();
        return points.size() == 1
                ? curve.getFirst().context() - curve.getFirst().depth() <= MAX_PROBE_TOKENS
                : IntStream.range(1, points.size())
                        .allMatch(i -> points.get(i).depth() > points.get(i - 1).depth());
    }

    private static boolean matchesContext(Point point, Curve reference) {
        InterpolatedValue expected = reference.interpolateAt(point.depth(), DEPTH);
        double tolerance = Math.max(TOLERANCE_TOKENS, RELATIVE_TOLERANCE * point.context());
        return expected == null || Math.abs(expected.context() - point.context()) <= tolerance;
    }
}
