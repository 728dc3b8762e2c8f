package depthsweep.engine.validate;

import static java.util.Objects.requireNonNullElse;

import depthsweep.samplelog.entry.SessionInfo.CacheVerificationMode;
import depthsweep.server.Capabilities;
import depthsweep.server.Response;
import org.jspecify.annotations.Nullable;

/**
 * Server characteristics measured during the warm-up.
 *
 * @param blockSize the number of tokens by which a cache hit may fall short without counting as a miss
 * @param prefillMsPerToken measured near depth 0
 * @param buffersOutput all tokens of a response arrive together, so TTFT includes their decode time
 * @param unstreamedTokens the number of leading tokens of each response that have no stream event; null if more than 8
 * @param forwardPassMs the time per generated token, near depth 0
 * @param emptyRequestMs the TTFT of a minimal prompt
 * @param bytesPerToken request body bytes per prompt token
 */
public record ServerProfile(
        CacheVerificationMode verificationMode,
        int blockSize,
        double prefillMsPerToken,
        boolean reportsPrefillTime,
        boolean trustsServerClock,
        boolean buffersOutput,
        @Nullable Integer unstreamedTokens,
        @Nullable Double forwardPassMs,
        double emptyRequestMs,
        double bytesPerToken) {
    public boolean isCold() {
        return verificationMode.isCold();
    }

    public boolean infersHitsFromTiming() {
        return verificationMode == CacheVerificationMode.TIMING;
    }

    /** Whether more of the prefix was processed again than block alignment or a checkpoint explains. */
    public boolean isCacheMiss(int cachedTokens, int prefixTokens) {
        int missingTokens = prefixTokens - cachedTokens;
        return missingTokens > Math.max(blockSize, Capabilities.CHECKPOINT_ROLLBACK_TOKENS)
                && (2 * missingTokens > prefixTokens || missingTokens > Capabilities.MAX_CACHE_BLOCK_TOKENS);
    }

    public ChunkTimings computeChunkTimings(Response response) {
        return ChunkTimings.of(response, requireNonNullElse(unstreamedTokens, 0));
    }

    /** Returns true if TTFT includes the decode time of an unknown number of tokens, as with hidden reasoning. */
    boolean hasHiddenTokens(Response response) {
        int tokensWithoutEvent = requireNonNullElse(response.usage().generatedTokens(), 0) - response.countEvents();
        if (unstreamedTokens == null) {
            return tokensWithoutEvent > 0;
        }
        int reasoningTokens = requireNonNullElse(response.usage().reasoningTokens(), 0);
        return reasoningTokens > unstreamedTokens
                && reasoningTokens <= tokensWithoutEvent
                && response.chunks().stream().allMatch(chunk -> chunk.reasoningChars() == 0);
    }
}
