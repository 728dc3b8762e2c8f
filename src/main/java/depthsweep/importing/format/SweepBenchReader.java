package depthsweep.importing.format;

import depthsweep.importing.table.InputRow;
import depthsweep.importing.table.InputTable;
import depthsweep.importing.table.RowParseException;
import depthsweep.importing.table.TableColumns;
import depthsweep.importing.table.TestLabel;
import depthsweep.importing.table.TestLabel.Kind;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Reads llama-sweep-bench and llama-batched-bench tables or JSONL. N_KV is a depth only in llama-sweep-bench. */
final class SweepBenchReader {
    private static final String[] PP_SPEED_KEYS = {"sppt/s", "spp", "speedpp"};
    private static final String[] TG_SPEED_KEYS = {"stgt/s", "stg", "speedtg"};
    private static final Set<String> SETTING_KEYS =
            Set.of("nkvmax", "nbatch", "nubatch", "flashattn", "isppshared", "ngpulayers", "nthreads");

    private SweepBenchReader() {}

    static boolean canRead(TableColumns columns) {
        return columns.has("pp", "tg") && (columns.has(PP_SPEED_KEYS) || columns.has(TG_SPEED_KEYS));
    }

    static List<SeriesDraft> read(InputTable table) {
        boolean isBatched = table.columns.has("b", "pl", "st/s");
        int ppColumn = table.columns.find(PP_SPEED_KEYS);
        int tgColumn = table.columns.find(TG_SPEED_KEYS);
        var settingsReader = new RowSettingsReader(table.columns.findByKey(SETTING_KEYS::contains));
        var runs = new RunGrouper(table);
        Map<TestLabel, Integer> firstTgByPrefill = new HashMap<>();
        table.readAlignedRows(row -> {
            int pp = row.parseCount("pp");
            int tg = row.parseCount("tg");
            int concurrency = isBatched ? getBatchSize(row, pp + tg) : 1;
            int depth = isBatched ? 0 : row.parseCount("nkv");
            var prefill = new TestLabel(Kind.PP, pp, depth, concurrency);
            var generation = new TestLabel(Kind.TG, tg, isBatched ? pp : depth, concurrency);
            List<TestResultRow> results = new ArrayList<>();
            // llama-batched-bench repeats the same prefill for each TG.
            if (ppColumn >= 0 && pp > 0 && (!isBatched || firstTgByPrefill.computeIfAbsent(prefill, _ -> tg) == tg)) {
                results.add(TestResultRow.ofSpeed(row.line(), prefill, row.parseSummary(ppColumn)));
            }
            if (tgColumn >= 0 && tg > 0) {
                results.add(TestResultRow.ofSpeed(row.line(), generation, row.parseSummary(tgColumn)));
            }
            results.forEach(result -> runs.add(settingsReader.read(row), result));
        });
        return runs.toLlamaBenchDrafts(isBatched ? "llama-batched-bench" : "llama-sweep-bench");
    }

    private static int getBatchSize(InputRow row, int tokensPerSequence) {
        int declaredSize = row.parseCountOr(0, "b", "pl");
        if (declaredSize > 0) {
            return declaredSize;
        }
        int kvTokens = row.parseCount("nkv");
        if (kvTokens == 0 || tokensPerSequence == 0 || kvTokens % tokensPerSequence != 0) {
            throw new RowParseException("no value for B, and N_KV (" + kvTokens + ") is not a multiple of PP + TG");
        }
        return kvTokens / tokensPerSequence;
    }
}
