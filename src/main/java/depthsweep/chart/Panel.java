package depthsweep.chart;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One plot of a figure. page.js reads it as JSON. */
public sealed interface Panel {
    String title();

    String unit();

    default boolean hasNoData() {
        return listStyles().isEmpty();
    }

    /** Returns the styles that the figure's legend must show for this panel. */
    List<SeriesStyle> listStyles();

    /**
     * Lines over a numeric x axis.
     *
     * @param tokens whether x is a token count, labelled in K
     * @param parityBand for a ratio, the half-width of the band around 1 in which no difference is significant; null
     *     for other panels, whose y axis starts at zero
     */
    record LinePanel(
            @JsonProperty("title") String title,
            @JsonProperty("unit") String unit,
            @JsonProperty("xTitle") String xTitle,
            @JsonProperty("tokens") boolean tokens,
            @JsonProperty("parityBand") @Nullable Double parityBand,
            @JsonProperty("lines") List<Line> lines)
            implements Panel {

        @Override
        public List<SeriesStyle> listStyles() {
            return lines.stream().map(Line::style).toList();
        }
    }

    /** A {@code derived} line has hollow markers. {@code cliff} is an x position. */
    record Line(
            @JsonProperty("style") SeriesStyle style,
            @JsonProperty("derived") boolean derived,
            @JsonProperty("cliff") @Nullable Double cliff,
            @JsonProperty("points") List<DataPoint> points) {}

    /** A value with an error band from {@code low} to {@code high}. */
    record DataPoint(
            @JsonProperty("x") double x,
            @JsonProperty("y") double y,
            @JsonProperty("low") double low,
            @JsonProperty("high") double high) {
        DataPoint(double x, double y, double error) {
            this(x, y, y - error, y + error);
        }
    }

    /** Proportions on a grid. The first row is at the bottom. */
    record HeatMapPanel(
            @JsonProperty("title") String title,
            @JsonProperty("unit") String unit,
            @JsonProperty("xTitle") String xTitle,
            @JsonProperty("columns") List<String> columns,
            @JsonProperty("rows") List<String> rows,
            @JsonProperty("cells") List<HeatMapCell> cells)
            implements Panel {
        @Override
        public boolean hasNoData() {
            return cells.isEmpty();
        }

        @Override
        public List<SeriesStyle> listStyles() {
            return List.of();
        }
    }

    /** The colors are in {@code #rrggbb} format. */
    record HeatMapCell(
            @JsonProperty("column") int column,
            @JsonProperty("row") int row,
            @JsonProperty("label") String label,
            @JsonProperty("color") String color,
            @JsonProperty("labelColor") String labelColor) {}

    /** One point per series. {@code unit} is that of the y axis. Both axes start at zero. */
    record ScatterPanel(
            @JsonProperty("title") String title,
            @JsonProperty("unit") String unit,
            @JsonProperty("xTitle") String xTitle,
            @JsonProperty("points") List<ScatterPoint> points)
            implements Panel {

        @Override
        public List<SeriesStyle> listStyles() {
            return points.stream().map(ScatterPoint::style).toList();
        }
    }

    /** The error bars extend by {@code xError} and {@code yError} in each direction. */
    record ScatterPoint(
            @JsonProperty("style") SeriesStyle style,
            @JsonProperty("label") String label,
            @JsonProperty("x") double x,
            @JsonProperty("xError") double xError,
            @JsonProperty("y") double y,
            @JsonProperty("yError") double yError) {}
}
