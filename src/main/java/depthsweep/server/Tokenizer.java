package depthsweep.server;

import org.apache.commons.lang3.ArrayUtils;

/** The server's own tokenizer. */
@FunctionalInterface
public interface Tokenizer {
    /** {@code addSpecialTokens} includes the tokens that the server puts around a prompt, such as BOS. */
    int[] encode(String text, boolean addSpecialTokens) throws InterruptedException;

    /** Returns the special tokens that the server puts before a prompt. */
    default int[] fetchLeadingTokens() throws InterruptedException {
        int[] tokens = encode("a", true);
        return ArrayUtils.subarray(tokens, 0, ArrayUtils.indexOf(tokens, encode("a", false)[0]));
    }
}
