package depthsweep.importing.format;

import static java.util.Objects.requireNonNullElseGet;

import depthsweep.importing.table.InputRow;
import depthsweep.importing.table.InputTable;
import depthsweep.importing.table.InputTable.Syntax;
import depthsweep.importing.table.NumberParser;
import depthsweep.importing.table.TestLabel;
import depthsweep.importing.table.TestLabel.Kind;
import depthsweep.series.Summary;
import java.util.List;
import java.util.regex.Pattern;

/** Reads llama-bench's JSON, JSONL and CSV, which use the same column names. */
final class LlamaBenchReader {
    /** The results, the columns that vary with the test or its depth, and users' annotations. */
    private static final Pattern NON_SETTING_KEY = Pattern.compile("(avg|stddev|samples)(ns|ts)|testtime"
            + "|test|nprompt|ngen|ndepth|nctx|fitminctx|index|row|id|notes?|comment|remarks|");

    private LlamaBenchReader() {}

    static List<SeriesDraft> read(InputTable table) {
        var runs = new RunGrouper(table);
        var settings = new RowSettingsReader(
                table.columns.findByKey(NON_SETTING_KEY.asMatchPredicate().negate()));
        table.readAlignedRows(row -> {
            Summary speed = row.parseSummary("avgts", "stddevts");
            if (speed != null) {
                List<Double> samples = NumberParser.parseNumbers(row.json().path("samples_ts"));
                speed = NumberParser.createSummary(speed.mean(), speed.stdDev(), samples);
            }
            // For tg after a prompt, ik_llama.cpp reports both counts; only the label distinguishes it from pp+tg.
            TestLabel label = requireNonNullElseGet(TestLabel.parse(row.getText("test")), () -> createLabel(row));
            runs.add(settings.read(row), TestResultRow.ofSpeed(row.line(), label, speed));
        });
        return runs.toLlamaBenchDrafts("llama-bench");
    }

    private static TestLabel createLabel(InputRow row) {
        int pp = row.parseCount("nprompt");
        int tg = row.parseCount("ngen");
        boolean requiresDepth =
                row.table().syntax == Syntax.DELIMITED && row.table().columns.has("ndepth");
        int depth = requiresDepth ? row.parseCount("ndepth") : row.parseCountOr(0, "ndepth");
        return new TestLabel(pp == 0 ? Kind.TG : tg == 0 ? Kind.PP : Kind.MIXED, pp + tg, depth, 0);
    }
}
