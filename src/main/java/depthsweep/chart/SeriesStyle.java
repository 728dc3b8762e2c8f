package depthsweep.chart;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.List;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/**
 * A curve's label and appearance. Markers and dashes distinguish curves for color-blind readers.
 *
 * @param color in {@code #rrggbb} format
 * @param dash alternating dash and gap lengths; empty for a solid line
 * @param marker alternating x and y coordinates of a polygon around the origin, with a radius of about 1
 */
public record SeriesStyle(
        @JsonProperty("label") String label,
        @JsonProperty("color") String color,
        @JsonProperty("dash") List<Integer> dash,
        @JsonProperty("marker") List<Double> marker) {
    /** The Okabe-Ito palette without yellow, followed by Paul Tol's muted palette. */
    private static final List<String> COLORS = List.of(
            "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#222222", "#882255", "#332288",
            "#999933", "#117733", "#888888");

    private static final int DISTINCT_COLOR_COUNT = 7;
    private static final List<List<Integer>> DASHES =
            List.of(List.of(), List.of(7, 4), List.of(2, 3), List.of(9, 3, 2, 3));
    private static final List<List<Double>> MARKERS = List.of(
            createPolygon(12, 0, 1),
            createPolygon(4, 0.5, 1.25),
            createPolygon(3, 0, 1.4),
            createPolygon(4, 0, 1.3),
            createPolygon(3, 0.5, 1.4));

    static SeriesStyle of(String label, int seriesIndex, int curveIndex) {
        List<Integer> dash = DASHES.get((seriesIndex / DISTINCT_COLOR_COUNT + curveIndex) % DASHES.size());
        List<Double> marker = MARKERS.get((seriesIndex + curveIndex) % MARKERS.size());
        return new SeriesStyle(label, COLORS.get(seriesIndex % COLORS.size()), dash, marker);
    }

    private static List<Double> createPolygon(int vertexCount, double rotation, double radius) {
        return IntStream.range(0, vertexCount)
                .mapToDouble(vertex -> 2 * Math.PI * (vertex + rotation) / vertexCount)
                .flatMap(angle -> DoubleStream.of(Math.sin(angle), -Math.cos(angle)))
                .mapToObj(value -> Math.round(value * radius * 100) / 100.0)
                .toList();
    }
}
