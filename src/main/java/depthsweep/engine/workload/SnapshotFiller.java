package depthsweep.engine.workload;

import static java.util.Objects.requireNonNullElse;

import depthsweep.engine.request.CacheState;
import depthsweep.engine.schedule.MeasurementTask;
import depthsweep.engine.validate.ResponseValidator;
import depthsweep.engine.validate.ValidatedResponse;
import depthsweep.samplelog.entry.Fingerprint;
import depthsweep.samplelog.entry.Sample;
import depthsweep.samplelog.entry.SampleId;
import depthsweep.samplelog.entry.TestCase;
import depthsweep.samplelog.entry.TopLogprobs;
import depthsweep.server.Logprobs;
import depthsweep.server.Prompt;
import depthsweep.server.Request;
import depthsweep.server.Response;
import depthsweep.snapshots.SnapshotManager;
import depthsweep.snapshots.SnapshotStore;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/** Fills most of a single client's prefix by restoring a snapshot, or by filling and then saving one. */
final class SnapshotFiller {
    /** The new tokens of the request that verifies a restore. With none, llama-server aborts on a hybrid model. */
    private static final int VERIFICATION_TOKENS = 16;

    private static final int FINGERPRINT_STEP = 8;

    private final ClientGroup clients;
    private final SessionContext context;
    private final CacheState cache;
    private final SnapshotManager snapshots;
    private boolean hasRestored;

    SnapshotFiller(ClientGroup clients, SnapshotStore store) throws InterruptedException {
        this.clients = clients;
        context = clients.context();
        cache = context.getCache();
        snapshots =
                new SnapshotManager(store, count -> buildPrefix(count).ids(), this::takeFingerprint, context.events());
    }

    /** Returns the response of the fill to a save point, if there was one and it succeeded. */
    Optional<ValidatedResponse> fillToward(MeasurementTask task) throws InterruptedException {
        TestCase testCase = task.testCase();
        int depth = testCase.depth();
        // A restored cache may lack the checkpoints for a rollback to a lower depth, which the drift probe needs.
        int reusableTokens = hasRestored && cache.getTokenCount() > depth + testCase.pp() ? 0 : cache.getTokenCount();
        double msPerToken = context.profile().prefillMsPerToken();
        switch (snapshots.restore(depth, reusableTokens, msPerToken, count -> verifyRestore(task, count))) {
            case RESTORED -> hasRestored = true;
            case EMPTIED -> cache.clear();
            case UNTOUCHED -> {}
        }
        OptionalInt savePoint = snapshots.findSavePoint(depth);
        if (savePoint.isEmpty()) {
            return Optional.empty();
        }
        int saveTokens = savePoint.getAsInt();
        ValidatedResponse response = sendFill(saveTokens, Math.min(saveTokens, cache.getTokenCount()));
        if (!response.isUsable()) {
            // The fill to the full depth follows, and reports any fault.
            return Optional.empty();
        }
        snapshots.save(saveTokens);
        cache.recordTokenCount(saveTokens);
        return Optional.of(response);
    }

    private Optional<String> verifyRestore(MeasurementTask task, int restoredTokens) throws InterruptedException {
        cache.recordTokenCount(restoredTokens + VERIFICATION_TOKENS);
        ValidatedResponse response = sendFill(cache.getTokenCount(), restoredTokens);
        int cachedTokens = requireNonNullElse(response.counts().cached(), 0);
        if (!response.isUsable() || cachedTokens < restoredTokens) {
            String mismatch = ResponseValidator.describeCacheHit(cachedTokens, restoredTokens);
            return Optional.of(requireNonNullElse(response.validation().detail(), mismatch));
        }
        int launch = context.state().getLaunch();
        var id = new SampleId(task.variant(), launch, task.round(), Sample.Role.RESTORE, task.testCase(), 0, 0, 0);
        context.events().append(List.of(response.toSample(id, null)));
        return Optional.empty();
    }

    private ValidatedResponse sendFill(int tokenCount, int cachedTokens) throws InterruptedException {
        List<Response> responses = clients.send(_ -> buildPrefix(tokenCount), 1, tokenCount, tokenCount - cachedTokens);
        return clients.validator().validateCompletion(responses.getFirst(), cachedTokens, null);
    }

    private Fingerprint takeFingerprint(int prefixTokens) throws InterruptedException {
        List<TopLogprobs> distributions = new ArrayList<>();
        for (int offset = FINGERPRINT_STEP; offset <= SnapshotManager.FINGERPRINT_TOKENS; offset += FINGERPRINT_STEP) {
            var request = Request.of(buildPrefix(prefixTokens + offset), 1).withPurpose(Request.Purpose.DISTRIBUTION);
            Logprobs logprobs =
                    context.dispatcher().send(request, prefixTokens + offset, 0).logprobs();
            distributions.add(Logprobs.getTopOrEmpty(logprobs));
        }
        return new Fingerprint(distributions, false);
    }

    private Prompt.Tokens buildPrefix(int tokenCount) throws InterruptedException {
        return (Prompt.Tokens) clients.prompts().getFirst().buildPrefix(tokenCount);
    }
}
