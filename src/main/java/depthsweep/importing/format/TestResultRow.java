package depthsweep.importing.format;

import depthsweep.importing.table.RowParseException;
import depthsweep.importing.table.TestLabel;
import depthsweep.importing.table.TestLabel.Kind;
import depthsweep.series.Metric;
import depthsweep.series.Summary;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One row of llama-bench or llama-benchy. A row without values still gives the token count of the row paired with it.
 *
 * @param metrics prefill values are keyed by the cached metric, such as {@code PP}, even if the run is cold
 */
record TestResultRow(int line, TestLabel label, Map<Metric, Summary> metrics) {
    TestResultRow {
        if (label.kind() == Kind.MIXED) {
            throw new RowParseException(
                    "a pp+tg test divides both token counts by the total time, which is neither speed");
        }
        if (Stream.of(Metric.PP, Metric.TG).map(metrics::get).anyMatch(speed -> speed != null && speed.mean() == 0)) {
            throw new RowParseException("a speed of 0 indicates a failed run");
        }
    }

    static TestResultRow ofSpeed(int line, TestLabel label, @Nullable Summary speed) {
        Metric metric = label.isPrefill() ? Metric.PP : Metric.TG;
        return new TestResultRow(line, label, speed == null ? Map.of() : Map.of(metric, speed));
    }
}
