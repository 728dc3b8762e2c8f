package depthsweep.server;

import static org.apache.commons.lang3.ObjectUtils.firstNonNull;

import org.jspecify.annotations.Nullable;

/** The token counts and times that a server reports for one request. Null means unreported, not zero. */
public record Usage(
        @Nullable Integer promptTokens,
        @Nullable Integer cachedTokens,
        @Nullable Integer generatedTokens,
        @Nullable Integer reasoningTokens,
        @Nullable Integer draftedTokens,
        @Nullable Integer acceptedTokens,
        @Nullable Double prefillMs,
        @Nullable Double decodeMs) {

    public static final Usage NONE = of(null, null, null);

    public static Usage of(@Nullable Integer prompt, @Nullable Integer cached, @Nullable Integer generated) {
        return new Usage(prompt, cached, generated, null, null, null, null, null);
    }

    public Usage withDraftTokens(@Nullable Integer drafted, @Nullable Integer accepted) {
        return new Usage(null, null, null, null, drafted, accepted, null, null).withFallback(this);
    }

    public Usage withTimes(@Nullable Double prefill, @Nullable Double decode) {
        return copy(cachedTokens, prefill, decode);
    }

    public Usage withCachedTokens(@Nullable Integer cached) {
        return copy(cached, prefillMs, decodeMs);
    }

    private Usage copy(@Nullable Integer cached, @Nullable Double prefill, @Nullable Double decode) {
        return new Usage(
                promptTokens, cached, generatedTokens, reasoningTokens, draftedTokens, acceptedTokens, prefill, decode);
    }

    /** Replaces each null component with that of {@code other}. */
    public Usage withFallback(Usage other) {
        return new Usage(
                firstNonNull(promptTokens, other.promptTokens),
                firstNonNull(cachedTokens, other.cachedTokens),
                firstNonNull(generatedTokens, other.generatedTokens),
                firstNonNull(reasoningTokens, other.reasoningTokens),
                firstNonNull(draftedTokens, other.draftedTokens),
                firstNonNull(acceptedTokens, other.acceptedTokens),
                firstNonNull(prefillMs, other.prefillMs),
                firstNonNull(decodeMs, other.decodeMs));
    }
}
