package depthsweep.server;

/**
 * One generation request.
 *
 * @param usesCache the server may use its prefix cache
 * @param exclusive no other request from this process is in flight, so it can be pinned to one slot
 */
public record Request(Prompt prompt, int maxTokens, boolean usesCache, boolean exclusive, Purpose purpose) {
    public enum Purpose {
        /** Exactly {@code maxTokens} tokens, with the user's sampling parameters. */
        TIMED,
        /** The unmodified distribution of the first token. */
        DISTRIBUTION,
        /** A greedy answer, which may end before {@code maxTokens}. */
        ANSWER
    }

    /** A timed, exclusive request that uses the cache. */
    public static Request of(Prompt prompt, int maxTokens) {
        return new Request(prompt, maxTokens, true, true, Purpose.TIMED);
    }

    public Request withCache(boolean enabled) {
        return new Request(prompt, maxTokens, enabled, exclusive, purpose);
    }

    public Request withExclusive(boolean enabled) {
        return new Request(prompt, maxTokens, usesCache, enabled, purpose);
    }

    public Request withPurpose(Purpose newPurpose) {
        return new Request(prompt, maxTokens, usesCache, exclusive, newPurpose);
    }

    public boolean ignoresEos() {
        return purpose != Purpose.ANSWER;
    }

    public boolean needsLogprobs() {
        return purpose == Purpose.DISTRIBUTION;
    }
}
