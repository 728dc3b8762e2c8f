package depthsweep.importing.format;

import static java.util.Objects.requireNonNullElseGet;

import depthsweep.common.FileNames;
import depthsweep.importing.format.RequestAggregator.RequestSize;
import depthsweep.importing.table.InputRow;
import depthsweep.importing.table.InputTable;
import depthsweep.importing.table.RowParseException;
import depthsweep.importing.table.TableColumns;
import depthsweep.samplelog.entry.TestCase;
import depthsweep.series.Metric;
import depthsweep.series.RunConditions;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Reads a table with a row per request and a series per case, from a custom harness or {@code --format requests}. */
final class RequestCsvReader {
    private static final Set<String> VALID_VALUES = Set.of("true", "1", "yes", "y", "ok", "");
    private static final Set<String> NON_PROBE_ROLES = Set.of("fill", "context", "drift");
    private static final Set<String> TOTAL_ROW_LABELS = Set.of("total", "totals", "sum", "average", "mean");

    private RequestCsvReader() {}

    static List<SeriesDraft> read(InputTable table) {
        Map<String, RequestAggregator> requestsByCase = new LinkedHashMap<>();
        table.readAlignedRows(row -> {
            if (NON_PROBE_ROLES.contains(TableColumns.toKey(row.getText("role")))) {
                return;
            }
            if (TOTAL_ROW_LABELS.contains(TableColumns.toKey(row.getText(0)))) {
                throw new RowParseException("the row is an aggregate of other rows");
            }
            if (!VALID_VALUES.contains(TableColumns.toKey(row.getText("valid")))) {
                String errors = RowParseException.sanitize(row.getText("validationerrors"));
                throw new RowParseException("the request is marked invalid" + (errors.isEmpty() ? "" : ": " + errors));
            }
            RequestSize size = parseSize(row);
            Map<Metric, @Nullable Double> metrics = parseMetrics(row);
            var conditions = new RunConditions.Builder().withContext(row.parseCountOrNull("context"));
            RequestAggregator requests = requestsByCase.computeIfAbsent(row.getText("case"), name -> {
                var draft = new SeriesDraft("requests", table, FileNames.stripDirectories(name));
                draft.conditions = conditions.build();
                return new RequestAggregator(draft);
            });
            metrics.forEach((metric, value) -> requests.add(size, metric, value));
        });
        return requestsByCase.values().stream().map(RequestAggregator::finish).toList();
    }

    private static RequestSize parseSize(InputRow row) {
        int prompt = row.parseCount("prompttokens");
        int cached = requireNonNullElseGet(row.parseCountOrNull("cachedtokens"), () -> estimateCached(row, prompt));
        if (cached > prompt) {
            throw new RowParseException("cached_tokens (" + cached + ") exceeds prompt_tokens (" + prompt + ")");
        }
        int concurrency = Math.max(1, row.parseCountOr(1, "concurrency"));
        TestCase testCase = TableColumns.toKey(row.getText("role")).equals("probe")
                ? new TestCase(row.parseCount("depth"), row.parseCount("pp"), row.parseCount("tg"), concurrency)
                : null;
        return new RequestSize(prompt, cached, row.parseCountOr(0, "completiontokens"), concurrency, testCase);
    }

    /** Speed times duration is the processed token count. Without both, assumes that nothing was cached. */
    private static int estimateCached(InputRow row, int promptTokens) {
        Double speed = row.parseNumber("prefilltps");
        Double seconds = row.parseNumber("prefillwalls", "serverttfts", "clientttfts");
        double processed = speed == null || seconds == null ? promptTokens : speed * seconds;
        return processed > 0.9 * promptTokens ? 0 : (int) Math.round(promptTokens - processed);
    }

    private static Map<Metric, @Nullable Double> parseMetrics(InputRow row) {
        Map<Metric, @Nullable Double> metrics = new LinkedHashMap<>();
        metrics.put(Metric.PP, row.parseSpeed("prefilltps"));
        metrics.put(Metric.TG, row.parseSpeed("decodetps"));
        if (metrics.get(Metric.PP) == null && metrics.get(Metric.TG) == null) {
            throw new RowParseException("no value for prefill_tps or decode_tps");
        }
        metrics.put(Metric.PEAK, row.parseSpeed("peaktps"));
        metrics.put(Metric.TTFR, scale(row.parseNumber("clientttfrs"), 1000));
        metrics.put(Metric.RESIDENT_MIB, row.parseNumber("serverresidentmib"));
        metrics.put(Metric.E2E_TTFT, scale(row.parseNumber("clientttfts"), 1000));
        metrics.put(Metric.FREE_VRAM_MIB, row.parseNumber("gpuminfreemib"));
        metrics.put(Metric.POWER_W, row.parseNumber("powermeanw"));
        metrics.put(Metric.ACCEPTANCE, scale(row.parseNumber("speculativeacceptancepct"), 0.01));
        return metrics;
    }

    private static @Nullable Double scale(@Nullable Double value, double factor) {
        return value == null ? null : value * factor;
    }
}
