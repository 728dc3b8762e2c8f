package depthsweep.server;

import static java.util.Objects.requireNonNullElse;

import java.util.Set;

/**
 * The properties of a server and its protocol that affect how it is measured.
 *
 * @param maxCacheBlockTokens a shorter prompt may miss a working cache
 */
public record Capabilities(int maxCacheBlockTokens, Set<Feature> features) {
    /** The largest known cache block or checkpoint spacing, rounded up. */
    public static final int MAX_CACHE_BLOCK_TOKENS = 8704;
    /** The tokens that a working cache may reprocess when it rolls back to its last checkpoint. */
    public static final int CHECKPOINT_ROLLBACK_TOKENS = 520;

    public enum Feature {
        /** The server wraps every prompt in its chat template. */
        CHAT_TEMPLATE,
        /** The server honours {@link Request#usesCache()}. */
        CACHE_BYPASS,
        /** {@link ServerApi#resetCache()} covers only {@link Request#exclusive()} requests. */
        SINGLE_SLOT_RESET,
        /** The backend is not llama.cpp, so {@link #abortsOnResend} never applies. */
        SAFE_RESEND
    }

    public static Capabilities of(int maxCacheBlockTokens, Feature... features) {
        return new Capabilities(maxCacheBlockTokens, Set.of(features));
    }

    public boolean has(Feature feature) {
        return features.contains(feature);
    }

    /**
     * Whether resending the prompt that produced {@code usage} can abort the server. After a one-token response, a
     * llama.cpp slot holds exactly the prompt; a resend removes its last token, which a hybrid model cannot do. Sending
     * the prompt plus one token first avoids that. llama.cpp reports a prefill time through any proxy.
     */
    public boolean abortsOnResend(Usage usage) {
        return !has(Feature.SAFE_RESEND)
                && usage.prefillMs() != null
                && requireNonNullElse(usage.generatedTokens(), 0) <= 1;
    }
}
