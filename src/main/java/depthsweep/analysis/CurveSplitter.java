package depthsweep.analysis;

import depthsweep.series.Metric;
import depthsweep.series.Point;
import depthsweep.series.Series;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Splits a series' points into one curve per concurrency and probe size. */
final class CurveSplitter {
    private CurveSplitter() {}

    static List<Curve> split(Series series, Metric metric) {
        List<Point> usablePoints = new ArrayList<>(series.getPoints(metric));
        usablePoints.removeIf(point -> !isUsable(point));
        Map<Integer, List<Point>> pointsByConcurrency = groupBy(usablePoints, Point::concurrency);
        List<Curve> curves = new ArrayList<>();
        pointsByConcurrency.forEach((concurrency, points) -> {
            String suffix = pointsByConcurrency.size() > 1 || concurrency > 1 ? " c" + concurrency : "";
            if (isGrid(metric, points)) {
                for (List<Point> group : groupBy(points, Point::probeSize).values()) {
                    String testName = metric.formatTestName(group.getFirst().probeSize());
                    curves.add(new Curve(series, testName + suffix, group));
                }
            } else {
                curves.add(new Curve(series, suffix.strip(), points));
            }
        });
        return curves;
    }

    private static boolean isUsable(Point point) {
        double mean = point.getMean();
        return Double.isFinite(mean) && (mean > 0 || point.metric().getUnit() != Metric.Unit.TOKENS_PER_SECOND);
    }

    /**
     * Whether most depths have several probe sizes, unlike a server log, in which each request has its own size. A cold
     * metric depends only on the total prompt length.
     */
    private static boolean isGrid(Metric metric, List<Point> points) {
        if (metric.isCold()) {
            return false;
        }
        int gridPointCount = groupBy(points, Point::depth).values().stream()
                .filter(group -> groupBy(group, Point::probeSize).size() > 1)
                .mapToInt(List::size)
                .sum();
        return gridPointCount * 2 > points.size();
    }

    private static Map<Integer, List<Point>> groupBy(List<Point> points, Function<Point, Integer> key) {
        return points.stream().collect(Collectors.groupingBy(key, TreeMap::new, Collectors.toList()));
    }
}
