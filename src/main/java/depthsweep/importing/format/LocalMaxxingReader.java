package depthsweep.importing.format;

import depthsweep.importing.table.InputTable;
import depthsweep.importing.table.NumberParser;
import depthsweep.importing.table.RowParseException;
import depthsweep.series.Metric;
import depthsweep.series.Summary;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads LocalMaxxing records, one per depth, as submitted or as the site displays them. */
final class LocalMaxxingReader {
    private static final Pattern SETTING_KEY =
            Pattern.compile("hfid|hardware|engine(name|version)?|quantization|kvcachedtype|specmethod|spectokens");

    private LocalMaxxingReader() {}

    static List<SeriesDraft> read(InputTable table) {
        var settingsReader = new RowSettingsReader(table.columns.findByKey(SETTING_KEY.asMatchPredicate()));
        Map<Map<String, String>, SeriesDraft> drafts = new LinkedHashMap<>();
        table.readAlignedRows(row -> {
            int depth = row.parseCountOr(0, "prefilltokens");
            int promptTokens = row.parseCountOr(0, "prompttokens");
            // Manually written records often have the same size in both fields.
            int pp = promptTokens == depth ? 0 : promptTokens;
            int concurrency = Math.max(1, row.parseCountOr(1, "batchsize"));
            Double tgSpeed = row.parseSpeed("toksout", "output");
            if (tgSpeed == null) {
                throw new RowParseException("no value for tokSOut");
            }
            int tg = row.parseCountOr(0, "outputtokens");
            Double ppSpeed = row.parseSpeed("toksprefill", "prefill");
            Double ttftMs = row.parseNumber("ttftms", "ttft");

            Map<String, String> settings = new LinkedHashMap<>(settingsReader.read(row));
            String kv = row.json().at("/engineFlags/kvCacheDtype").asString("");
            if (!kv.isEmpty()) {
                settings.put("kv", kv);
            }
            SeriesDraft draft = drafts.computeIfAbsent(settings, _ -> new SeriesDraft("LocalMaxxing", table, settings));
            draft.conditions =
                    RowSettingsReader.parseConditions(settings, Map.of("context", row.getText("contextlength")));
            draft.add(Metric.TG, depth, tg, concurrency, depth + pp, toSummary(tgSpeed));
            draft.add(Metric.PP, depth, pp, concurrency, depth, toSummary(ppSpeed));
            draft.add(Metric.E2E_TTFT, depth, pp, concurrency, depth, toSummary(ttftMs));
        });
        return List.copyOf(drafts.values());
    }

    private static @Nullable Summary toSummary(@Nullable Double value) {
        return value == null ? null : NumberParser.createSummary(value, null, List.of());
    }
}
