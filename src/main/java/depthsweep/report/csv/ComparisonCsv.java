package depthsweep.report.csv;

import depthsweep.analysis.Comparison;
import depthsweep.series.Estimate;
import depthsweep.series.Metric;
import depthsweep.series.Point;
import depthsweep.series.Series;
import depthsweep.series.Summary;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A comparison as CSV, with one row per point. */
public final class ComparisonCsv {
    private static final List<List<Metric>> METRIC_GROUPS = List.of(
            List.of(Metric.PP, Metric.TG, Metric.PEAK, Metric.TTFR, Metric.E2E_TTFT),
            List.of(Metric.COLD_PP, Metric.COLD_TTFR, Metric.COLD_E2E_TTFT),
            Comparison.FIDELITY_METRICS);

    private ComparisonCsv() {}

    public static String render(Comparison comparison) {
        List<Metric> metrics = METRIC_GROUPS.stream().flatMap(List::stream).toList();
        var rows = comparison.series().stream()
                .flatMap(series -> metrics.stream()
                        .flatMap(metric -> series.getPoints(metric).stream())
                        .map(point -> createRow(series, point)));
        return CsvWriter.render(List.of("series", "metric", "depth", "tokens", "concurrency", "mean", "std"), rows);
    }

    private static List<@Nullable Object> createRow(Series series, Point point) {
        // The std column also holds the confidence intervals of the fidelity metrics.
        Double std = switch (point.statistic()) {
            case Summary summary -> summary.stdDev();
            case Estimate estimate -> estimate.halfWidth();
        };
        String metric = point.metric().getId();
        return Arrays.<@Nullable Object>asList(
                series.name(), metric, point.depth(), point.probeSize(), point.concurrency(), point.getMean(), std);
    }
}
