package depthsweep.report.csv;

import static depthsweep.report.SweepVariant.getModelName;

import depthsweep.metrics.SweepResult;
import depthsweep.report.BenchyRow;
import depthsweep.report.ReportOptions;
import depthsweep.series.Summary;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** llama-benchy's CSV format. With several variants, the model column includes the variant name. */
public final class BenchyCsv {
    private BenchyCsv() {}

    public static String render(SweepResult sweep, ReportOptions options) {
        List<String> headings = new ArrayList<>(List.of("model", "test_name"));
        for (BenchyRow.Column column : BenchyRow.COLUMNS) {
            String prefix = column.getAnyField().csvPrefix;
            headings.addAll(List.of(prefix + "_mean", prefix + "_std"));
        }
        return CsvWriter.render(headings, sweep.getVariants().stream().flatMap(result -> {
            String model = getModelName(result) + (sweep.getVariants().size() > 1 ? " (" + result.getName() + ")" : "");
            return BenchyRow.listRows(result.getCells()).stream().map(row -> listValues(model, row));
        }));
    }

    private static List<@Nullable Object> listValues(String model, BenchyRow row) {
        List<@Nullable Object> values = new ArrayList<>(List.of(model, row.formatLabel()));
        for (BenchyRow.Column column : BenchyRow.COLUMNS) {
            Summary summary = row.getSummary(column);
            values.add(summary == null ? null : summary.mean());
            values.add(summary == null ? null : summary.getStdDevOrZero());
        }
        return values;
    }
}
