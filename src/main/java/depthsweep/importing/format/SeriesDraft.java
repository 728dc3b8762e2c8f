package depthsweep.importing.format;

import depthsweep.importing.table.InputTable;
import depthsweep.importing.table.InputTable.Syntax;
import depthsweep.importing.table.TestLabel;
import depthsweep.series.Metric;
import depthsweep.series.Point;
import depthsweep.series.RunConditions;
import depthsweep.series.Series;
import depthsweep.series.Series.ThroughputTimeSeries;
import depthsweep.series.Statistic;
import depthsweep.series.Summary;
import depthsweep.serverlog.LoggedRequest.ThroughputSample;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.DoubleStream;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** A series under construction, before it is merged with its other parts and named. */
public final class SeriesDraft {
    static final String DEPTHSWEEP = "depthsweep";

    private static final int MIN_TIME_SERIES_POINTS = 4;

    /** Identifies a point within one run. */
    public record PointKey(Metric metric, int depth, int tokens, int concurrency) {
        static PointKey of(Point point) {
            return new PointKey(point.metric(), point.depth(), point.probeSize(), point.concurrency());
        }
    }

    public final String tool;
    public final String heading;
    public final int line;
    public final Map<String, String> settings;
    public final List<Point> points = new ArrayList<>();
    public RunConditions conditions = RunConditions.UNKNOWN;
    /** Initially the name stated in the input; empty if there is none. */
    public String name = "";
    /** True if read from a summary table, which may duplicate the input's full tables. */
    public boolean isSummary;

    final Set<String> notes = new LinkedHashSet<>();
    private final Set<PointKey> pointKeys = new HashSet<>();
    private final List<ThroughputTimeSeries> timeSeries = new ArrayList<>();
    private boolean canContinueEarlier;

    SeriesDraft(String tool, String heading, int line, Map<String, String> settings) {
        this.tool = tool;
        this.heading = heading;
        this.line = line;
        this.settings = settings;
    }

    SeriesDraft(String tool, InputTable table, Map<String, String> settings) {
        this(tool, table.heading, table.line, settings);
        // A new header without setting columns may be a different run. JSON is split only by interleaved output.
        canContinueEarlier = !settings.isEmpty() || table.syntax == Syntax.JSON;
    }

    SeriesDraft(String tool, InputTable table, String name) {
        this(tool, table, Map.of());
        this.name = name;
    }

    void add(Point point) {
        points.add(point);
        pointKeys.add(PointKey.of(point));
    }

    /** Ignores a null {@code statistic}. */
    void add(Metric metric, int depth, int tokens, int concurrency, double context, @Nullable Statistic statistic) {
        if (statistic != null) {
            add(new Point(metric, depth, tokens, concurrency, context, statistic, false));
        }
    }

    void add(Metric metric, TestLabel label, double context, Summary summary) {
        add(metric, label.depth(), label.tokens(), label.getClientCount(), context, summary);
    }

    void addTimeSeries(int depth, Collection<ThroughputSample> samples) {
        if (samples.size() >= MIN_TIME_SERIES_POINTS) {
            DoubleStream seconds = samples.stream().mapToDouble(ThroughputSample::seconds);
            DoubleStream speeds = samples.stream().mapToDouble(ThroughputSample::tokensPerSecond);
            timeSeries.add(new ThroughputTimeSeries(depth, seconds.toArray(), speeds.toArray()));
        }
    }

    List<Point> listPoints(Metric metric) {
        return points.stream().filter(point -> point.metric() == metric).toList();
    }

    public long countPoints() {
        LongStream lengths = timeSeries.stream().mapToLong(series -> series.seconds().length);
        return points.size() + lengths.sum();
    }

    /** Appends {@code later} and returns true, unless it is a separate run or repeats one of this draft's tests. */
    public boolean tryMerge(SeriesDraft later) {
        if (!later.canContinueEarlier || later.pointKeys.stream().anyMatch(pointKeys::contains)) {
            return false;
        }
        later.points.forEach(this::add);
        notes.addAll(later.notes);
        timeSeries.addAll(later.timeSeries);
        return true;
    }

    public Series toSeries() {
        // Prefill at depth 0 is both cold and cached. Several prompt sizes at depth 0 form a curve only as cold.
        List<Point> prefills = listPoints(Metric.PP);
        if (listPoints(Metric.COLD_PP).isEmpty()
                && prefills.stream().allMatch(p -> p.depth() == 0)
                && prefills.stream().map(Point::probeSize).distinct().count() > 1) {
            points.replaceAll(p -> p.metric().toCold() == p.metric()
                    ? p
                    : copyPoint(p, p.metric().toCold(), p.probeSize()));
        }
        return new Series(name, conditions, points, List.copyOf(notes), timeSeries);
    }

    static Point copyPoint(Point p, Metric metric, double context) {
        return new Point(metric, p.depth(), p.probeSize(), p.concurrency(), context, p.statistic(), false);
    }
}
