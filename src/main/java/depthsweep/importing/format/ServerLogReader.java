package depthsweep.importing.format;

import static java.util.Objects.requireNonNullElse;

import depthsweep.importing.format.RequestAggregator.RequestSize;
import depthsweep.importing.table.ImportDiagnostics;
import depthsweep.series.Metric;
import depthsweep.series.RunConditions;
import depthsweep.serverlog.LoggedRequest;
import depthsweep.serverlog.RequestLogParser;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.function.IntConsumer;

/** Reads the requests in a llama-server log, as one series per server start. */
public final class ServerLogReader {
    public static final int MAX_SERVER_STARTS = 10_000;

    /** Below this token count, the per-request overhead dominates the timing. */
    private static final int MIN_TOKENS = 16;

    private ServerLogReader() {}

    public static List<SeriesDraft> read(List<String> lines, ImportDiagnostics diagnostics) {
        IntConsumer checkStartCount = count -> diagnostics.checkLimit(count, MAX_SERVER_STARTS, "server starts");
        return RequestLogParser.parse(lines, diagnostics::skip, checkStartCount).stream()
                .map(ServerLogReader::createDraft)
                .toList();
    }

    private static SeriesDraft createDraft(RequestLogParser.LoggedSession session) {
        String model = session.model() == null ? null : RowSettingsReader.getFileName(session.model());
        String kv = session.startupLog().getActualKvType();
        var draft = new SeriesDraft("llama-server", "", session.lineNumber(), new LinkedHashMap<>());
        draft.settings.put("model", requireNonNullElse(model, ""));
        draft.settings.put("kv", requireNonNullElse(kv, ""));
        draft.conditions = new RunConditions.Builder()
                .withModel(model)
                .withKvType(kv)
                .withKvMib(session.startupLog().getKvMib())
                .withContext(session.context())
                .build();
        var requests = new RequestAggregator(draft);
        for (LoggedRequest request : session.requests()) {
            int prompt = request.contextAtGeneration();
            int cached = prompt - request.processedTokens();
            var size = new RequestSize(prompt, cached, request.generatedTokens(), request.concurrency(), null);
            requests.add(size, Metric.PP, request.prefillSpeed());
            requests.add(size, Metric.TG, request.generationSpeed());
            requests.add(size, Metric.ACCEPTANCE, request.acceptanceRate());
            if (request.generationSpeed() != null && request.generatedTokens() < MIN_TOKENS) {
                draft.notes.add("Some responses have under " + MIN_TOKENS + " tokens, so their tg is imprecise.");
            }
            if (request.prefillSpeed() != null && request.processedTokens() < MIN_TOKENS) {
                draft.notes.add(
                        "Some prompts have under " + MIN_TOKENS + " new tokens, so overhead dominates their pp.");
            }
            if (request.concurrency() == 1) {
                draft.addTimeSeries(prompt, request.throughputSamples());
            }
        }
        return requests.finish();
    }
}
