package depthsweep.chart;

import static depthsweep.report.text.ValueFormatter.formatAxis;
import static depthsweep.report.text.ValueFormatter.formatName;
import static depthsweep.report.text.ValueFormatter.formatPhase;
import static depthsweep.report.text.ValueFormatter.formatTokens;
import static depthsweep.report.text.ValueFormatter.shortenText;

import depthsweep.analysis.Cliff;
import depthsweep.analysis.Comparison;
import depthsweep.analysis.Curve;
import depthsweep.analysis.Downsampler;
import depthsweep.analysis.SignificanceRule;
import depthsweep.analysis.SpeedRatio;
import depthsweep.chart.Panel.DataPoint;
import depthsweep.chart.Panel.LinePanel;
import depthsweep.series.Estimate;
import depthsweep.series.Metric;
import depthsweep.series.Point;
import depthsweep.series.Series;
import depthsweep.series.Series.ThroughputTimeSeries;
import depthsweep.series.Summary;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;

/** Builds a comparison's line panels. A panel for a metric without data has no lines. */
public record PanelBuilder(Comparison comparison) {
    private static final int MAX_TIME_SERIES_PANELS = 3;
    private static final int MAX_MS_AXIS_VALUE = 5000;

    LinePanel buildPanel(Metric metric) {
        var allPoints = Curve.streamPoints(comparison.getCurves(metric));
        String unit = switch (metric.getUnit()) {
            case TOKENS_PER_SECOND -> "t/s";
            case MILLISECOND -> allPoints.anyMatch(point -> point.getMean() > MAX_MS_AXIS_VALUE) ? "s" : "ms";
            case FRACTION -> "%";
            case MIB -> "MiB";
            case WATT -> "W";
            case TOKENS_PER_JOULE -> "tokens/J";
            case NAT -> "nats";
        };
        double scale = unit.equals("s") ? 0.001 : unit.equals("%") ? 100 : 1;
        List<Panel.Line> lines = new ArrayList<>();
        for (Curve curve : comparison.getCurves(metric)) {
            var cliff = comparison.findCliff(curve).map(Cliff::after).map(comparison.axis()::getPosition);
            var points = curve.points().stream().map(point -> toDataPoint(point, scale));
            lines.add(new Panel.Line(getStyle(curve), curve.isDerived(), cliff.orElse(null), points.toList()));
        }
        return new LinePanel(getTitle(metric), unit, getXTitle(), true, null, lines);
    }

    public static String getTitle(Metric metric) {
        return switch (metric) {
            case TG -> "Decode speed (tg)";
            case PP -> "Prefill speed at depth (pp)";
            case COLD_PP -> "Prefill speed from an empty cache";
            case PEAK -> "Peak decode speed";
            case TG_PER_REQUEST -> "Decode speed per request";
            case PP_PER_REQUEST -> "Prefill speed per request";
            case PEAK_PER_REQUEST -> "Peak decode speed per request";
            case E2E_TTFT -> "Time to first token, prefix cached";
            case COLD_E2E_TTFT -> "Time to first token, empty cache";
            case TTFR -> "Time to first response, prefix cached";
            case COLD_TTFR -> "Time to first response, empty cache";
            case EST_PPT -> "Prefill time, prefix cached";
            case COLD_EST_PPT -> "Prefill time, empty cache";
            case GAP_P50 -> "Inter-token latency, median";
            case GAP_P99 -> "Inter-token latency, p99";
            case GAP_MAX -> "Inter-token latency, maximum";
            case ACCEPTANCE -> "Drafted tokens accepted";
            case FREE_VRAM_MIB -> "Free GPU memory";
            case RESIDENT_MIB -> "Server's resident memory";
            case POWER_W -> "GPU power";
            case TOKENS_PER_JOULE -> "Energy efficiency";
            case KL -> "KL divergence from the baseline";
            case TOP1 -> "Top-1 agreement with the baseline";
            case RECALL -> "Inserted facts recalled";
        };
    }

    /** Uses the first of e2e_ttft, ttfr and est_ppt that has data. */
    LinePanel buildTtftPanel(boolean cold) {
        return buildPanel(Stream.of(Metric.E2E_TTFT, Metric.TTFR, Metric.EST_PPT)
                .map(metric -> cold ? metric.toCold() : metric)
                .filter(metric -> !comparison.getCurves(metric).isEmpty())
                .findFirst()
                .orElse(cold ? Metric.COLD_E2E_TTFT : Metric.E2E_TTFT));
    }

    LinePanel buildRatioPanel(Metric speed) {
        List<Panel.Line> lines = new ArrayList<>();
        for (SpeedRatio ratio : comparison.getRatios(speed)) {
            var points = ratio.points().stream()
                    .map(point -> new DataPoint(point.position(), point.value(), point.value() * point.noise()));
            lines.add(new Panel.Line(getStyle(ratio.curve()), ratio.isDerived(), null, points.toList()));
        }
        String title = StringUtils.capitalize(formatPhase(speed)) + " relative to "
                + shortenText(comparison.getBaseline().name(), 20);
        return new LinePanel(title, "x", getXTitle(), true, SignificanceRule.MIN_DIFFERENCE, lines);
    }

    /** Builds panels of speed within one generation, for the first, middle and last depth that has a time series. */
    List<LinePanel> buildTimeSeriesPanels() {
        Map<Integer, List<Panel.Line>> linesByDepth = new TreeMap<>();
        for (Series series : comparison.series()) {
            Set<Integer> drawnDepths = new HashSet<>();
            for (ThroughputTimeSeries timeSeries : series.timeSeries()) {
                List<Panel.Line> lines = linesByDepth.computeIfAbsent(timeSeries.depth(), _ -> new ArrayList<>());
                if (timeSeries.seconds().length > 0 && drawnDepths.add(timeSeries.depth())) {
                    lines.add(new Panel.Line(getStyle(series), false, null, toDataPoints(timeSeries)));
                }
            }
        }
        List<LinePanel> panels = new ArrayList<>();
        linesByDepth.forEach((depth, lines) -> {
            String title = "One generation at depth " + formatTokens(depth);
            panels.add(new LinePanel(title, "t/s", "seconds after the first token", false, null, lines));
        });
        return Downsampler.selectEvenly(panels, MAX_TIME_SERIES_PANELS);
    }

    private static List<DataPoint> toDataPoints(ThroughputTimeSeries timeSeries) {
        return IntStream.range(0, timeSeries.seconds().length)
                .mapToObj(i -> new DataPoint(timeSeries.seconds()[i], timeSeries.tokensPerSecond()[i], 0))
                .toList();
    }

    private DataPoint toDataPoint(Point point, double scale) {
        double x = comparison.axis().getPosition(point);
        double y = point.getMean() * scale;
        return switch (point.statistic()) {
            case Summary summary -> new DataPoint(x, y, summary.getStdDevOrZero() * scale);
            case Estimate estimate -> new DataPoint(x, y, estimate.low() * scale, estimate.high() * scale);
        };
    }

    private String getXTitle() {
        return formatAxis(comparison.axis()) + " (tokens)";
    }

    SeriesStyle getStyle(Series series) {
        return getStyle(series, "", 0);
    }

    private SeriesStyle getStyle(Curve curve) {
        int curveIndex = comparison.getCurves(curve.getMetric(), curve.series()).indexOf(curve);
        return getStyle(curve.series(), curve.qualifier(), curveIndex);
    }

    private SeriesStyle getStyle(Series series, String qualifier, int curveIndex) {
        String label = (formatName(series.name()) + " " + qualifier).strip() + formatKvSuffix(series);
        var seriesNames = comparison.series().stream().map(Series::name).toList();
        // With a single series, color distinguishes its curves.
        return seriesNames.size() == 1
                ? SeriesStyle.of(label, curveIndex, 0)
                : SeriesStyle.of(label, seriesNames.indexOf(series.name()), curveIndex);
    }

    /** The server may use a different KV cache type from the one in the series name. */
    private static String formatKvSuffix(Series series) {
        String kvType = series.conditions().kvType();
        List<String> nameWords = List.of(series.name().split("[\\s,=()-]+"));
        return kvType == null || nameWords.contains(kvType) ? "" : " (KV in use: " + formatName(kvType) + ")";
    }
}
