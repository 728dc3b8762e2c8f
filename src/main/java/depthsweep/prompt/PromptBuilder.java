package depthsweep.prompt;

import depthsweep.server.Prompt;
import java.util.function.IntFunction;

/** Builds one client's prompts: a prefix of any depth, and probes that extend it. */
public sealed interface PromptBuilder permits TokenPromptBuilder, TextPromptBuilder {
    /**
     * The parameters of one probe.
     *
     * @param seed unique among the requests at one depth
     * @param reuseSuffix the new tokens may continue the corpus, so that the next fill finds them in the cache
     */
    record ProbeSpec(int depth, int pp, int runIndex, long seed, boolean reuseSuffix) {
        public ProbeSpec withSeed(long newSeed) {
            return new ProbeSpec(depth, pp, runIndex, newSeed, reuseSuffix);
        }
    }

    interface Factory {
        /** {@code textSource} returns the given number of leading characters of the client's text. */
        PromptBuilder create(IntFunction<String> textSource, int maxPrefixTokens);
    }

    /** Returns the prefix as a complete prompt. At depth 0, that is a minimal prompt of one or two tokens. */
    Prompt buildPrefix(int depth) throws InterruptedException;

    /** Returns the prefix for appending to. At depth 0, that is only the tokens that every prompt starts with. */
    Prompt buildBasePrompt(int depth) throws InterruptedException;

    /** Returns a close lower bound on the number of characters of the client's text in the prefix. */
    int getPrefixCharCount(int depth) throws InterruptedException;

    /** Returns the prefix plus pp tokens, the first of which differs between all probes at one depth. */
    Prompt buildProbe(ProbeSpec spec) throws InterruptedException;

    /** Records the server's count of the prefix. Returns true if that resized it, so that it must be sent again. */
    boolean updateTokenCount(int depth, int tokenCount);

    /** Returns true if {@code tokenCount} is so low for the prefix's text that the server must have truncated it. */
    boolean isTruncated(int depth, int tokenCount);

    /** Returns true if prompts are token ids, whose count is known before sending. */
    default boolean hasExactSizes() {
        return this instanceof TokenPromptBuilder;
    }

    /** The number of leading tokens that any two prompts may share: BOS, the template's head and the nonce. */
    int getCommonTokenCount();

    /** Starts all later prompts with {@code nonce}, which prevents hits in a cache that cannot be cleared. */
    void setNonce(String nonce) throws InterruptedException;
}
