package depthsweep.report;

import static java.util.Objects.requireNonNull;

import depthsweep.metrics.ResultCell;
import depthsweep.samplelog.entry.TestCase;
import depthsweep.series.BenchyField;
import depthsweep.series.CellWarning;
import depthsweep.series.Summary;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One row of llama-benchy's table and CSV: the prefill or the generation of a cell. */
public record BenchyRow(ResultCell cell, boolean prefill, boolean concurrent) {
    public static final List<Column> COLUMNS = List.of(
            new Column("t/s", BenchyField.PP, BenchyField.TG),
            new Column("t/s (req)", BenchyField.PP_PER_REQUEST, BenchyField.TG_PER_REQUEST),
            new Column("peak t/s", null, BenchyField.PEAK),
            new Column("peak t/s (req)", null, BenchyField.PEAK_PER_REQUEST),
            new Column("ttfr (ms)", BenchyField.TTFR, null),
            new Column("est_ppt (ms)", BenchyField.EST_PPT, null),
            new Column("e2e_ttft (ms)", BenchyField.E2E_TTFT, null));

    /** A metric column. It has a field for pp rows, a field for tg rows, or both. */
    public record Column(
            String heading,
            @Nullable BenchyField prefillField,
            @Nullable BenchyField decodeField) {
        public BenchyField getAnyField() {
            return prefillField != null ? prefillField : requireNonNull(decodeField);
        }
    }

    public static List<BenchyRow> listRows(List<ResultCell> cells) {
        boolean concurrent = cells.stream().anyMatch(cell -> cell.testCase().concurrency() > 1);
        return cells.stream()
                .flatMap(cell -> Stream.of(true, false).map(prefill -> new BenchyRow(cell, prefill, concurrent)))
                .toList();
    }

    public String formatLabel() {
        TestCase testCase = cell.testCase();
        String test = (cell.contextLoad() ? "ctx_" : "") + (prefill ? "pp" : "tg");
        String size = cell.contextLoad() ? "" : Integer.toString(prefill ? testCase.pp() : testCase.tg());
        String depth = testCase.depth() > 0 ? " @ d" + testCase.depth() : "";
        return test + size + depth + (concurrent ? " (c" + testCase.concurrency() + ")" : "");
    }

    public @Nullable Summary getSummary(Column column) {
        BenchyField field = prefill ? column.prefillField() : column.decodeField();
        return field == null ? null : cell.metrics().get(field.metric);
    }

    public List<CellWarning> getWarnings() {
        return prefill ? cell.prefillWarnings() : cell.decodeWarnings();
    }
}
