package depthsweep.series;

import depthsweep.samplelog.entry.FidelityResult;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The measurements of one configuration, from a sweep or from another tool's output.
 *
 * @param timeSeries speed over time within long generations
 * @param fidelityResults in ascending order of depth
 * @param coverage null for an imported series, whose plan is unknown
 */
public record Series(
        String name,
        RunConditions conditions,
        List<Point> points,
        List<Note> notes,
        List<ThroughputTimeSeries> timeSeries,
        List<FidelityResult> fidelityResults,
        @Nullable Coverage coverage) {
    /** One generation: {@code tokensPerSecond[i]} is its speed at {@code seconds[i]} after the first token. */
    public record ThroughputTimeSeries(int depth, double[] seconds, double[] tokensPerSecond) {}

    public Series {
        points = List.copyOf(points);
        notes = List.copyOf(notes);
        timeSeries = List.copyOf(timeSeries);
        fidelityResults = List.copyOf(fidelityResults);
    }

    /** For an imported series. */
    public Series(
            String name,
            RunConditions conditions,
            List<Point> points,
            List<String> notes,
            List<ThroughputTimeSeries> timeSeries) {
        this(name, conditions, points, Note.ofTexts(notes), timeSeries, List.of(), null);
    }

    public Series withCoverage(Coverage newCoverage) {
        return new Series(name, conditions, points, notes, timeSeries, fidelityResults, newCoverage);
    }

    public Series withPoints(List<Point> extraPoints) {
        var allPoints = Stream.concat(points.stream(), extraPoints.stream()).toList();
        return new Series(name, conditions, allPoints, notes, timeSeries, fidelityResults, coverage);
    }

    public Series withName(String newName) {
        return new Series(newName, conditions, points, notes, timeSeries, fidelityResults, coverage);
    }

    /** Returns the points of {@code metric} in ascending order of context. */
    public List<Point> getPoints(Metric metric) {
        return points.stream()
                .filter(point -> point.metric() == metric)
                .sorted(Comparator.comparingDouble(Point::context))
                .toList();
    }
}
