package depthsweep.testing;

import static java.util.Objects.requireNonNull;

import depthsweep.analysis.Comparison;
import depthsweep.series.Estimate;
import depthsweep.series.Metric;
import depthsweep.series.Point;
import depthsweep.series.RunConditions;
import depthsweep.series.Series;
import depthsweep.series.Statistic;
import depthsweep.series.Summary;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.DoubleUnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Series with known curves, for tests. */
public final class SeriesFixtures {
    public static final int DEPTH_STEP = 4096;

    private SeriesFixtures() {}

    /** Returns tokens per second by context, if a token takes {@code baseMs} plus {@code msPerK} per 1K of context. */
    public static DoubleUnaryOperator createSpeedModel(double baseMs, double msPerK) {
        return context -> 1000 / (baseMs + msPerK * context / 1024);
    }

    /** Exact values, with a standard deviation of 0.5%. */
    public static List<Point> createPoints(Metric metric, int depthCount, DoubleUnaryOperator value) {
        return IntStream.range(0, depthCount)
                .mapToObj(i -> createPoint(metric, i * DEPTH_STEP, value.applyAsDouble(i * DEPTH_STEP)))
                .toList();
    }

    public static Point createPoint(Metric metric, int depth, double mean) {
        Statistic statistic = metric.isFidelity()
                ? Estimate.ofHalfWidth(metric, mean, mean * 0.005)
                : new Summary(mean, mean * 0.005, List.of());
        return new Point(metric, depth, metric.isPrefill() ? 2048 : 32, 1, depth, statistic, false);
    }

    /** Each run has log-normal noise. */
    public static List<Point> createNoisyPoints(
            int depthCount, int runCount, double noise, DoubleUnaryOperator speed, Random random) {
        List<Point> points = new ArrayList<>();
        for (int depth = 0; depth < depthCount * DEPTH_STEP; depth += DEPTH_STEP) {
            double trueSpeed = speed.applyAsDouble(depth);
            Summary summary = Summary.of(Stream.generate(() -> trueSpeed * Math.exp(noise * random.nextGaussian()))
                    .limit(runCount)
                    .toList());
            points.add(new Point(Metric.TG, depth, 32, 1, depth, requireNonNull(summary), false));
        }
        return points;
    }

    @SafeVarargs
    public static Series createSeries(String name, List<Point>... curves) {
        List<Point> points = new ArrayList<>();
        for (List<Point> curve : curves) {
            points.addAll(curve);
        }
        return new Series(name, RunConditions.UNKNOWN, points, List.of(), List.of());
    }

    /** Has tg, pp and e2e_ttft like a real sweep, with generation starting 2048 tokens after each depth. */
    public static Series createSweep(String name, int depthCount, double msPerK) {
        List<Point> generation = createPoints(Metric.TG, depthCount, createSpeedModel(10, msPerK)).stream()
                .map(p -> new Point(p.metric(), p.depth(), p.probeSize(), 1, p.depth() + 2048, p.statistic(), false))
                .toList();
        DoubleUnaryOperator prefill = createSpeedModel(0.3, 0.004);
        return createSeries(
                name,
                generation,
                createPoints(Metric.PP, depthCount, prefill),
                createPoints(Metric.E2E_TTFT, depthCount, depth -> 2_048_000 / prefill.applyAsDouble(depth)));
    }

    public static Series withConditions(Series series, RunConditions conditions, String... notes) {
        return new Series(series.name(), conditions, series.points(), List.of(notes), series.timeSeries());
    }

    public static Comparison compare(Series... series) {
        return Comparison.of(List.of(series), null);
    }
}
