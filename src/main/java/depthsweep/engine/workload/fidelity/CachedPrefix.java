package depthsweep.engine.workload.fidelity;

import depthsweep.engine.request.FilledPrefix;
import depthsweep.engine.validate.OverheadSamples;
import depthsweep.engine.validate.ServerProfile;
import depthsweep.engine.validate.ValidatedResponse;
import depthsweep.engine.workload.ClientGroup;
import depthsweep.engine.workload.SessionContext;
import depthsweep.report.text.NoteFormatter;
import depthsweep.samplelog.entry.Fault;
import depthsweep.server.Prompt;
import depthsweep.server.Request;
import depthsweep.server.Response;

/** A single client's filled prefix, which the fidelity probes extend. Validates the token counts of each response. */
final class CachedPrefix {
    /** Approximately the number of tokens that the timed probes of one depth process with the default settings. */
    private static final int MAX_PROCESSED_TOKENS = 8192;

    final int depth;
    private final ClientGroup client;
    private final ServerProfile profile;
    private final int prefixTokens;
    private long processedTokens;
    private boolean hadCacheMiss;

    CachedPrefix(ClientGroup client, FilledPrefix prefix) {
        this.client = client;
        profile = client.context().profile();
        depth = prefix.depth();
        prefixTokens = prefix.tokenCounts().getFirst();
    }

    /** At depth 0, returns only the tokens that every prompt starts with. */
    Prompt getPrompt() throws InterruptedException {
        return client.prompts().getFirst().buildBasePrompt(depth);
    }

    /** Returns a lower bound on the number of characters of the needle corpus in the prefix. */
    int getCharCount() throws InterruptedException {
        return client.prompts().getFirst().getPrefixCharCount(depth);
    }

    /** Returns true if the requests so far processed many tokens, as on a server with very large cache blocks. */
    boolean isReprocessingExpensive() {
        return processedTokens > MAX_PROCESSED_TOKENS;
    }

    Response sendRequest(Prompt suffix, int maxTokens, Request.Purpose purpose)
            throws ProbeFailedException, InterruptedException {
        Prompt prompt = getPrompt().plus(suffix);
        var request = Request.of(prompt, maxTokens).withCache(!profile.isCold()).withPurpose(purpose);
        SessionContext context = client.context();
        Response response =
                context.dispatcher().send(request, context.settings().computeContextSize(depth), 0);
        ValidatedResponse validated = client.validator().validateCompletion(response, prefixTokens, null);
        if (!validated.isUsable()) {
            Fault fault = validated.validation().faults().getFirst();
            Integer status =
                    response.failure() == null ? null : response.failure().status();
            boolean isRejected = fault == Fault.REQUEST_FAILED && status != null && status < 500;
            throw new ProbeFailedException(
                    NoteFormatter.describe(fault) + ": "
                            + validated.validation().detail(),
                    isRejected);
        }
        int promptTokens = validated.getPromptTokens();
        if (prompt instanceof Prompt.Tokens(int[] ids)
                ? promptTokens != ids.length
                : promptTokens <= Math.max(prefixTokens, 0.95 * depth)) {
            throw new ProbeFailedException(
                    "the server's count of " + promptTokens + " tokens does not match the prompt", false);
        }
        if (!profile.isCold()) {
            verifyCacheHit(response, promptTokens);
        }
        return response;
    }

    /** Tolerates one cache miss, since that request refills the cache. */
    private void verifyCacheHit(Response response, int promptTokens) throws ProbeFailedException {
        Integer cachedTokens = response.usage().cachedTokens();
        double prefillMs = OverheadSamples.computePrefillMs(response, profile.emptyRequestMs());
        // Without a cached count, timing distinguishes a cache miss from a transient slowdown only for a long prefix.
        boolean isMiss = cachedTokens == null
                ? prefixTokens >= MAX_PROCESSED_TOKENS && prefillMs > prefixTokens * profile.prefillMsPerToken()
                : profile.isCacheMiss(cachedTokens, prefixTokens);
        if (!isMiss) {
            processedTokens += cachedTokens == null
                    ? Math.min(prefixTokens, profile.blockSize()) / 2
                    : promptTokens - cachedTokens;
        } else if (hadCacheMiss) {
            throw new ProbeFailedException(NoteFormatter.describe(Fault.CACHE_LOST), false);
        }
        hadCacheMiss |= isMiss;
    }
}
