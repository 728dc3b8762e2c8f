package depthsweep.engine.workload;

import depthsweep.engine.request.FilledPrefix;
import depthsweep.engine.schedule.MeasurementTask;
import depthsweep.engine.validate.OverheadSamples;
import depthsweep.engine.validate.TimingCacheVerifier;
import depthsweep.engine.validate.ValidatedResponse;
import depthsweep.metrics.RequestMetrics;
import depthsweep.prompt.PromptBuilder;
import depthsweep.samplelog.entry.TestCase;
import depthsweep.server.Response;
import depthsweep.snapshots.SnapshotStore;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Fills the server's cache with each client's prefix, up to a depth. */
public final class CacheFiller {
    private static final int MAX_FILL_REQUESTS = 5;

    /** The responses of one fill. If a request failed, {@code prefix} is null and its batch is the only one. */
    public record FillResult(
            List<List<ValidatedResponse>> batches, @Nullable FilledPrefix prefix) {}

    private record FillRequest(int cachedTokens, List<Response> responses) {}

    public final OverheadMeter overheadMeter;
    private final ClientGroup clients;
    private final SessionContext context;
    private final @Nullable SnapshotFiller snapshotFiller;
    private boolean hasReportedEviction;

    private CacheFiller(ClientGroup clients, @Nullable SnapshotFiller snapshotFiller) {
        this.clients = clients;
        this.snapshotFiller = snapshotFiller;
        context = clients.context();
        overheadMeter = new OverheadMeter(clients);
    }

    public static CacheFiller of(ClientGroup clients, @Nullable SnapshotStore snapshots) throws InterruptedException {
        return new CacheFiller(clients, snapshots == null ? null : new SnapshotFiller(clients, snapshots));
    }

    public FillResult fillCache(MeasurementTask task) throws InterruptedException {
        TestCase testCase = task.testCase();
        context.getCache().invalidate();
        int depth = context.profile().isCold() ? 0 : testCase.depth();
        List<List<ValidatedResponse>> batches = new ArrayList<>();
        if (snapshotFiller != null) {
            snapshotFiller.fillToward(task).ifPresent(response -> batches.add(List.of(response)));
        }
        List<FillRequest> fills = new ArrayList<>();
        List<Integer> tokenCounts = Collections.nCopies(clients.prompts().size(), 0);
        // A text prefix is resized and sent again until the server's count matches the depth.
        for (boolean needsFill = depth > 0; needsFill; ) {
            int cachedTokens = Math.min(context.getCache().getTokenCount(), depth);
            var fill = new FillRequest(
                    cachedTokens, clients.send(client -> client.buildPrefix(depth), 1, depth, depth - cachedTokens));
            fills.add(fill);
            List<ValidatedResponse> batch = new ArrayList<>();
            needsFill = false;
            for (PromptBuilder client : clients.prompts()) {
                var response = clients.validator()
                        .validateFill(fill.responses().get(batch.size()), client, cachedTokens, depth);
                batch.add(response);
                needsFill |= response.isUsable()
                        && fills.size() < MAX_FILL_REQUESTS
                        && client.updateTokenCount(depth, response.getPromptTokens());
            }
            if (!batch.stream().allMatch(ValidatedResponse::isUsable)) {
                return new FillResult(List.of(batch), null);
            }
            tokenCounts = batch.stream().map(ValidatedResponse::getPromptTokens).toList();
            context.getCache().recordTokenCount(tokenCounts.getFirst());
        }

        // A fill reprocesses as much as the previous depth's overhead request, but has this depth's subtracted.
        double reprocessingMs = overheadMeter.estimateReprocessingMs();
        OverheadSamples overhead = overheadMeter.measureOverhead(testCase, depth, tokenCounts.getFirst());
        reprocessingMs = Math.max(reprocessingMs, overheadMeter.estimateReprocessingMs());
        Double fillMsPerToken = null;
        for (FillRequest fill : fills) {
            List<ValidatedResponse> batch =
                    clients.validator().validateBatch(fill.responses(), fill.cachedTokens(), overhead);
            int addedTokens = batch.getFirst().getPromptTokens() - fill.cachedTokens();
            double msPerToken = TimingCacheVerifier.computeMaxPrefillMs(batch) / Math.max(1, addedTokens);
            fillMsPerToken = 2 * addedTokens >= testCase.pp() ? Double.valueOf(msPerToken) : fillMsPerToken;
            boolean isCountReliable = batch.getFirst().hasCachedCount()
                    || (clients.timingVerifier().isFillTimeExpected(depth, msPerToken)
                            && reprocessingMs <= RequestMetrics.MAX_PREFILL_ERROR * msPerToken * addedTokens);
            if (!isCountReliable) {
                batch = batch.stream()
                        .map(ValidatedResponse::withoutProcessedCount)
                        .toList();
            }
            batches.add(batch);
        }

        boolean isCacheLost = overhead != null && overheadMeter.hasCacheMiss(overhead, depth, tokenCounts);
        if (isCacheLost && tokenCounts.size() > 1 && !hasReportedEviction) {
            hasReportedEviction = true;
            context.events()
                    .print("The server did not keep " + tokenCounts.size()
                            + " prefixes cached. Give it one slot per client (OLLAMA_NUM_PARALLEL or -np).");
        }
        var prefix = new FilledPrefix(testCase.depth(), tokenCounts, overhead, fillMsPerToken, isCacheLost);
        context.getCache().recordFill(prefix);
        return new FillResult(batches, prefix);
    }
}
