package depthsweep.analysis;

import depthsweep.analysis.Finding.Observation;
import depthsweep.analysis.Finding.Slowdown.Cause;
import depthsweep.series.Metric;
import depthsweep.series.Point;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/** Infers the cause of a large drop in decode speed from the hardware and speculation metrics at that point. */
final class SlowdownDiagnoser {
    /** A series is diagnosed if another is this many times as fast at the same or a larger context. */
    private static final int MIN_SLOWDOWN_FACTOR = 3;

    private static final int MIN_FREE_VRAM_MIB = 256;
    /** A metric has dropped if it is below this fraction of the reference value. */
    private static final double DROP_THRESHOLD = 0.7;

    private SlowdownDiagnoser() {}

    static List<Finding> diagnoseAll(Comparison comparison) {
        List<Curve> curves = comparison.getCurves(Metric.TG);
        List<Finding> findings = new ArrayList<>();
        for (Curve curve : curves) {
            comparison
                    .findCliff(curve)
                    .flatMap(cliff ->
                            diagnose(new Observation(curve, cliff.after()), new Observation(curve, cliff.before())))
                    .or(() -> diagnoseAgainstOthers(curve, curves))
                    .ifPresent(findings::add);
        }
        return findings;
    }

    /** A model that never fitted in VRAM has no cliff: it is slow from its first depth. */
    private static Optional<Finding> diagnoseAgainstOthers(Curve curve, List<Curve> others) {
        Point slow = curve.getFirst();
        String hardware = curve.series().conditions().hardware();
        return others.stream()
                .filter(other -> other.getConcurrency() == slow.concurrency())
                .filter(other -> Objects.equals(other.series().conditions().hardware(), hardware))
                .flatMap(other -> other.points().stream()
                        .filter(point -> Curve.isAtLeast(point.context(), slow.context()))
                        .limit(1)
                        .filter(point -> point.getMean() >= MIN_SLOWDOWN_FACTOR * slow.getMean())
                        .map(point -> new Observation(other, point)))
                .findFirst()
                .flatMap(reference -> diagnose(new Observation(curve, slow), reference));
    }

    private static Optional<Finding> diagnose(Observation slow, Observation reference) {
        Double freeMib = slow.findValue(Metric.FREE_VRAM_MIB);
        boolean vramFull = freeMib != null && freeMib < MIN_FREE_VRAM_MIB;
        boolean powerKnown = slow.findValue(Metric.POWER_W) != null && reference.findValue(Metric.POWER_W) != null;
        Cause cause = null;
        if (hasDropped(Metric.POWER_W, slow, reference)) {
            cause = vramFull ? Cause.VRAM_LIKELY : Cause.THROTTLING;
        } else if (vramFull && !powerKnown) {
            cause = Cause.VRAM_POSSIBLE;
        } else if (hasDropped(Metric.ACCEPTANCE, slow, reference)) {
            cause = Cause.SPECULATION;
        }
        return cause == null ? Optional.empty() : Optional.of(new Finding.Slowdown(cause, slow, reference));
    }

    private static boolean hasDropped(Metric metric, Observation slow, Observation reference) {
        Double value = slow.findValue(metric);
        Double referenceValue = reference.findValue(metric);
        return value != null && referenceValue != null && value < DROP_THRESHOLD * referenceValue;
    }
}
