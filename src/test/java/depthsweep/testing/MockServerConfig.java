package depthsweep.testing;

import depthsweep.plan.Dialect;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The behaviour of a {@link MockServer} or {@link SimulatedServer}. The defaults describe a correct server. */
public final class MockServerConfig {
    public enum CacheMode {
        NORMAL,
        NONE,
        /** The cache cannot roll back, so a prompt hits only if it contains all of an earlier prompt. */
        APPEND_ONLY,
        ALWAYS_HITS
    }

    public enum InjectedFault {
        TRUNCATED_STREAM,
        ERROR_IN_200,
        STALL,
        TOO_MANY_REQUESTS,
        UNAVAILABLE,
        CLOSED_WITHOUT_RESPONSE,
        CACHE_CLEARED
    }

    public Dialect dialect = Dialect.OPENAI;
    public boolean behindLlamaSwap;
    public @Nullable String apiKey;
    public String model = "scripted";
    public boolean loading;

    /** Speeds at depth 0, in tokens per second. */
    public double pp = 5_000;

    public double tg = 200;
    /** The depth at which both speeds are halved. */
    public double halvingDepth = Double.POSITIVE_INFINITY;
    /** From this depth, prefill takes four times as long. */
    public int cliffDepth = Integer.MAX_VALUE;

    public double overheadMs = 2;
    /** Added to the overhead of every second request. */
    public double jitterMs;

    public double linkBytesPerMs = Double.POSITIVE_INFINITY;

    public int charsPerToken = 5;
    /** Token ids are derived from the text instead of the order of arrival, so that two servers agree on them. */
    public boolean stableIds;

    public int context = 1 << 21;
    public boolean reportsContext = true;
    public boolean truncatesSilently;
    public int slots = 64;

    public CacheMode cache = CacheMode.NORMAL;
    /** Longer prompts always miss the cache. */
    public int maxCachedPromptTokens = Integer.MAX_VALUE;

    public int blockSize = 1;
    /**
     * A request that adds more than {@code rollbackThreshold} tokens to a cached prefix recomputes this many of its
     * tokens.
     */
    public int rollbackTokens;

    public int rollbackThreshold;

    /** The reported prefill time, as a fraction of the actual one. */
    public double reportedPrefillFraction = 1;

    public boolean reportsDecodeAsPrefill;

    /** Added to the reported count of generated tokens. */
    public int generatedCountError;

    /** The number of tokens in the first chunk of each response. */
    public int heldBackTokens;

    /** The generated tokens differ in length. */
    public boolean variesTokenLength;
    /** Every token whose number is a multiple of this adds no text, like part of a multi-byte character. */
    public int textlessTokenInterval = Integer.MAX_VALUE;

    /**
     * From this prompt size, {@code stallCount} requests for more than 2 tokens stall, in prefill or halfway through
     * decoding.
     */
    public int stallMinPromptTokens = Integer.MAX_VALUE;

    public int stallCount = 1;
    public double prefillStallMs;
    public double decodeStallMs;

    /** A request for more than 2 tokens decodes at half speed unless the previous one ended at least this long ago. */
    public double coolDownMs;

    public boolean reportsCached = true;
    public boolean reportsUsage = true;
    public boolean hasMetrics;
    public boolean rejectsUnknownFields;

    public boolean roleChunkFirst;
    public @Nullable String reasoningField;
    public int tokensPerChunk = 1;
    /** The number of tokens at the start of each response that are counted but not streamed. */
    public int unstreamedTokens;

    public String systemPrompt = "be brief";

    /** The whole stream is written at its end, as by a buffering proxy. */
    public boolean buffered;
    /** The first token of a {@code buffered} stream is written 0.1 ms before the others. */
    public boolean splitsBufferedStream;
    /** Adds comments, CRLF and multi-byte characters, and splits every write in two. */
    public boolean irregularFraming;

    public double finalEventDelayMs;
    public int eosAfterTokens = Integer.MAX_VALUE;
    /** From this prompt size, the output is one repeated token. */
    public int degenerateMinPromptTokens = Integer.MAX_VALUE;

    public boolean speculates;

    /** The distribution at every position. If empty, the server reports no logprobs. */
    public List<Double> tokenProbabilities = List.of();

    public boolean rejectsLogprobs;
    /** A needle is recalled if it is within this many tokens of the end of the prompt. */
    public int recallWindowTokens;
    /** The number of reasoning tokens before each answer. */
    public int reasoningTokens;
    /** The stream of every logprobs or recall request ends without an end marker. */
    public boolean truncatesFidelityStreams;

    /** The connection is closed after each response, despite keep-alive. */
    public boolean closesIdleConnections;

    /**
     * Injected into {@code faultCount} requests for more than 2 tokens whose prompt has at least {@code
     * faultMinPromptTokens} tokens.
     */
    public @Nullable InjectedFault fault;

    public int faultMinPromptTokens;
    public int faultCount = 1;
    /** The fault is injected into requests for 1 token instead. */
    public boolean injectsFaultIntoFills;

    /** Returns the prefill speed for {@code tokens} new tokens after {@code depth} cached ones. */
    public double getPrefillRate(int depth, int tokens) {
        return pp / (1 + (depth + tokens / 2.0) / halvingDepth) / (depth >= cliffDepth ? 4 : 1);
    }

    public double getPrefillMs(int depth, int tokens) {
        return tokens * 1e3 / getPrefillRate(depth, tokens);
    }

    /** Whether the server emits an event after generating {@code token}, counted from 1, of {@code tokenCount}. */
    boolean endsChunk(int token, int tokenCount) {
        return token == tokenCount
                || (token > unstreamedTokens && token >= heldBackTokens && token % tokensPerChunk == 0);
    }

    public double getDecodeRate(int context) {
        return tg / (1 + context / halvingDepth);
    }
}
