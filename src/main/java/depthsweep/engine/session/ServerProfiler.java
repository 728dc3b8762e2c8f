package depthsweep.engine.session;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import depthsweep.engine.request.RequestDispatcher;
import depthsweep.engine.validate.ChunkTimings;
import depthsweep.engine.validate.OverheadSamples;
import depthsweep.engine.validate.ServerProfile;
import depthsweep.metrics.ServerClock;
import depthsweep.plan.Settings;
import depthsweep.prompt.Nonces;
import depthsweep.prompt.PromptBuilder;
import depthsweep.samplelog.entry.SessionInfo.CacheVerificationMode;
import depthsweep.server.CacheCounters;
import depthsweep.server.Capabilities.Feature;
import depthsweep.server.InferenceClient;
import depthsweep.server.Prompt;
import depthsweep.server.Request;
import depthsweep.server.Response;
import depthsweep.server.http.PreparedRequest;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Warms up the server and the client, and measures caching and streaming, at the cost of about two probes. */
final class ServerProfiler {
    private static final int MIN_CACHE_TEST_TOKENS = 256;
    private static final int MAX_CACHE_TEST_TOKENS = 2048;
    /** Only a fast server completes several requests in this time, and only then does the client's JIT matter. */
    private static final long JIT_WARM_UP_NANOS = 150_000_000;

    private static final int MAX_WARM_UP_REQUESTS = 8;
    private static final int SHORT_PROMPT_TOKENS = 32;
    private static final int MAX_UNSTREAMED_TOKENS = 8;
    private static final double MIN_BUFFERING_DELAY_MS = 10;
    /** A repeated prompt that takes less than this fraction of the first time was at least half cached. */
    private static final double MAX_HIT_TIME_RATIO = 0.65;

    /** A reported prefill time must be this fraction of the client's, minus a scheduling delay. */
    private static final double MIN_SERVER_TIME_FRACTION = 0.9;

    private static final double MAX_SCHEDULING_DELAY_MS = 50;

    private final InferenceClient server;
    private final PromptBuilder prompts;
    private final Settings settings;
    private RequestDispatcher dispatcher;

    /** One prompt sent twice. {@code emptyRequestMs} is the TTFT of a minimal prompt with the same body size. */
    private record CacheTest(
            int tokenCount,
            int bodyBytes,
            Response first,
            Response second,
            double emptyRequestMs,
            boolean isCountFromMetrics) {
        double computePrefillMs(Response response) {
            return Math.max(1e-3, OverheadSamples.computePrefillMs(response, emptyRequestMs));
        }

        double computeTimeRatio() {
            return computePrefillMs(second) / computePrefillMs(first);
        }

        /** The overhead cancels, so the server's and the client's clocks should show the same saving. */
        boolean isPrefillUnderreported() {
            double clientSavingMs = first.getFirstTokenMs() - second.getFirstTokenMs();
            double serverSavingMs = computePrefillMs(first) - computePrefillMs(second);
            double minSavingMs =
                    MIN_SERVER_TIME_FRACTION * clientSavingMs - Math.max(MAX_SCHEDULING_DELAY_MS, emptyRequestMs);
            return first.usage().prefillMs() != null && serverSavingMs < minSavingMs;
        }
    }

    ServerProfiler(RequestDispatcher dispatcher, PromptBuilder prompts, Settings settings) {
        server = dispatcher.server();
        this.dispatcher = dispatcher;
        this.prompts = prompts;
        this.settings = settings;
    }

    /** {@code maxDepth} is the highest depth that will be measured. */
    ServerProfile profileServer(int maxDepth) throws InterruptedException {
        Response streamed = warmUpStreaming();
        Integer unstreamedTokens = countUnstreamedTokens(streamed);
        ChunkTimings chunks = ChunkTimings.of(streamed, requireNonNullElse(unstreamedTokens, 0));
        if (ServerClock.contradictsClient(chunks.toTiming(streamed, null))) {
            dispatcher = dispatcher.withoutServerClock();
        }
        int maxPp = Collections.max(settings.grid().pp());
        int testTokens = Math.min(maxDepth + maxPp, Math.clamp(maxPp, MIN_CACHE_TEST_TOKENS, MAX_CACHE_TEST_TOKENS));
        // Subtracts 1, because a multiple of the block size would be cached completely and hide the block alignment.
        CacheTest test = runCacheTest(Math.max(2, testTokens - 1));
        if (test.isPrefillUnderreported() && runCacheTest(test.tokenCount()).isPrefillUnderreported()) {
            dispatcher = dispatcher.withoutServerClock();
            test = runCacheTest(test.tokenCount());
        }
        CacheVerificationMode mode =
                settings.cache().noCache() ? CacheVerificationMode.COLD_BY_REQUEST : detectVerificationMode(test);
        int blockTestTokens = Math.min(maxDepth, server.getCapabilities().maxCacheBlockTokens());
        if (mode == CacheVerificationMode.NO_CACHE && blockTestTokens > test.tokenCount()) {
            CacheTest blockTest = runCacheTest(blockTestTokens);
            if (blockTest.second().failure() == null) {
                test = blockTest;
                mode = detectVerificationMode(test);
            }
        }
        if (mode == CacheVerificationMode.NO_CACHE && maxDepth == 0) {
            mode = test.second().usage().cachedTokens() == null
                    ? CacheVerificationMode.TIMING
                    : CacheVerificationMode.REPORTED;
        }
        Integer cachedTokens = test.second().usage().cachedTokens();
        double missFraction = mode == CacheVerificationMode.TIMING || cachedTokens == null
                ? test.computeTimeRatio()
                : 1 - cachedTokens / (double) test.tokenCount();
        boolean hasLargeBlocks = test.tokenCount() > MAX_CACHE_TEST_TOKENS || missFraction * test.tokenCount() > 64;
        // A very fast server also appears to deliver all tokens together, but does not delay the first one.
        double extraDelayMs = streamed.getFirstTokenMs() - test.emptyRequestMs();
        boolean buffersOutput = chunks.isBuffered() && extraDelayMs > MIN_BUFFERING_DELAY_MS;
        Double forwardPassMs = buffersOutput
                ? Double.valueOf(extraDelayMs / (requireNonNull(streamed.usage().generatedTokens()) - 1))
                : chunks.computeForwardPassMs();
        return new ServerProfile(
                mode,
                hasLargeBlocks ? test.tokenCount() : 0,
                test.computePrefillMs(test.first()) / test.tokenCount(),
                test.first().usage().prefillMs() != null,
                dispatcher.trustsServerClock(),
                buffersOutput,
                unstreamedTokens,
                forwardPassMs,
                test.emptyRequestMs(),
                test.bodyBytes() / (double) test.tokenCount());
    }

    /** Runs the client's streaming code to trigger JIT compilation, and returns the last response. */
    private Response warmUpStreaming() throws InterruptedException {
        int maxTokens = Math.min(32, Collections.max(settings.grid().tg()));
        long deadlineNanos = server.getClock().nanoTime() + JIT_WARM_UP_NANOS;
        Response response;
        int requestCount = 0;
        do {
            response = sendShortRequest(maxTokens);
        } while (settings.execution().warmUp()
                && ++requestCount < MAX_WARM_UP_REQUESTS
                && server.getClock().nanoTime() < deadlineNanos);
        return response;
    }

    private PreparedRequest prepareRequest(Prompt prompt, int maxTokens) {
        return server.prepareRequest(Request.of(prompt, maxTokens));
    }

    private Response sendShortRequest(int maxTokens) throws InterruptedException {
        // llama-server restores earlier prompts from host memory, and aborts on a hybrid model after an exact match.
        prompts.setNonce(Nonces.generateNonce());
        Prompt prompt = prompts.buildPrefix(
                Math.min(SHORT_PROMPT_TOKENS, Collections.min(settings.grid().pp())));
        return dispatcher
                .send(prepareRequest(prompt, maxTokens), SHORT_PROMPT_TOKENS, 0)
                .requireSuccess();
    }

    /**
     * A server's parser omits leading markup, such as a think tag or a channel header, from the stream but counts its
     * tokens. Finds their number by raising the token limit until text arrives; null if it exceeds 8.
     */
    private @Nullable Integer countUnstreamedTokens(Response streamed) throws InterruptedException {
        if (!streamed.chunks().isEmpty() && ChunkTimings.of(streamed, 0).hasExactCounts()) {
            return 0;
        }
        for (int tokenCount = 0; tokenCount <= MAX_UNSTREAMED_TOKENS; tokenCount++) {
            // Two attempts, because a response may start with an incomplete character, which also has no text.
            for (int attempt = 0; attempt < 2; attempt++) {
                if (!sendShortRequest(tokenCount + 1).chunks().isEmpty()) {
                    return tokenCount;
                }
            }
        }
        return null;
    }

    private CacheTest runCacheTest(int tokenCount) throws InterruptedException {
        prompts.setNonce(Nonces.generateNonce());
        PreparedRequest request = prepareRequest(prompts.buildPrefix(tokenCount), 1);
        PreparedRequest emptyRequest = prepareRequest(prompts.buildPrefix(0), 1);
        int bodyBytes = request.getBodySize() - emptyRequest.getBodySize();
        Response empty = dispatcher.send(emptyRequest.padTo(request.getBodySize()), 1, 0);
        double emptyRequestMs = empty.requireSuccess().getFirstTokenMs();
        Response first = dispatcher.send(request, tokenCount, tokenCount);
        if (tokenCount <= MAX_CACHE_TEST_TOKENS) {
            first.requireSuccess();
        }
        if (settings.cache().noCache() || first.failure() != null) {
            return new CacheTest(tokenCount, bodyBytes, first, first, emptyRequestMs, false);
        }
        // A cached count in the response is more reliable than the metrics counters.
        CacheCounters countersBefore =
                first.usage().cachedTokens() == null ? server.getApi().fetchCacheCounters() : null;
        // A chat probe diverges from the cached prompt before the end of the template.
        PreparedRequest secondRequest = server.getCapabilities().has(Feature.CHAT_TEMPLATE)
                ? prepareRequest(OverheadSamples.appendDivergingToken(prompts.buildPrefix(tokenCount), 0), 1)
                : request;
        Response second = dispatcher.send(secondRequest, tokenCount, 0);
        boolean isCountFromMetrics = false;
        if (countersBefore != null && second.usage().cachedTokens() == null) {
            second = second.withCachedTokens(dispatcher.pollMeanCacheHit(countersBefore, List.of(second)));
            isCountFromMetrics = second.usage().cachedTokens() != null;
        }
        int promptTokens = requireNonNullElse(first.usage().promptTokens(), tokenCount);
        return new CacheTest(promptTokens, bodyBytes, first, second, emptyRequestMs, isCountFromMetrics);
    }

    private CacheVerificationMode detectVerificationMode(CacheTest test) throws InterruptedException {
        Integer cachedTokens = test.second().requireSuccess().usage().cachedTokens();
        if (cachedTokens != null && cachedTokens > test.tokenCount() / 3) {
            return test.isCountFromMetrics() ? CacheVerificationMode.METRICS : CacheVerificationMode.REPORTED;
        }
        // Some servers always report 0. Overriding a count takes two tests: the first may include startup time.
        boolean isHit = test.computeTimeRatio() < MAX_HIT_TIME_RATIO
                && (cachedTokens == null || runCacheTest(test.tokenCount()).computeTimeRatio() < MAX_HIT_TIME_RATIO);
        return isHit ? CacheVerificationMode.TIMING : CacheVerificationMode.NO_CACHE;
    }
}
