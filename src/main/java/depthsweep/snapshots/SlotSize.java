package depthsweep.snapshots;

import depthsweep.server.InferenceClient;
import depthsweep.server.Prompt;
import depthsweep.server.Request;
import depthsweep.server.SlotApi.SlotActionException;
import depthsweep.server.Timeouts;
import depthsweep.server.Tokenizer;
import java.io.IOException;
import java.util.Arrays;

/**
 * A linear model of a saved slot's size, given the KV types, while every layer retains every token.
 *
 * @param fixedBytes headers, and the state of any recurrent layers
 */
record SlotSize(long fixedBytes, long bytesPerToken) {
    /** Much smaller than any sliding window. */
    private static final int CALIBRATION_TOKENS = 16;

    /** Saves two short prompts that are not a prefix of any client's text. */
    static SlotSize measure(InferenceClient server, Tokenizer tokenizer, SnapshotDirectory directory)
            throws IOException, SlotActionException, InterruptedException {
        int[] tokens = tokenizer.encode("9 8 7 6 ".repeat(CALIBRATION_TOKENS), true);
        long[] bytes = new long[2];
        for (int i = 0; i < bytes.length; i++) {
            Request request = Request.of(new Prompt.Tokens(Arrays.copyOf(tokens, (i + 1) * CALIBRATION_TOKENS)), 1);
            server.prepareRequest(request).sendWithRetry(Timeouts.LOADING).requireSuccess();
            bytes[i] = directory.saveAndDiscard().bytes();
        }
        return new SlotSize(2 * bytes[0] - bytes[1], (bytes[1] - bytes[0]) / CALIBRATION_TOKENS);
    }

    /** Exact, except that a sliding window makes the file smaller. */
    long estimateBytes(int tokens) {
        return fixedBytes + bytesPerToken * tokens;
    }

    /** Headers alone are smaller than 4 tokens. */
    boolean isRecurrent() {
        return fixedBytes > 4 * bytesPerToken;
    }

    /** Returns true if {@code snapshot} has every token of every layer, so that it also serves lower depths. */
    boolean isTruncatable(Snapshot snapshot) {
        return !isRecurrent() && snapshot.bytes() == estimateBytes(snapshot.tokens());
    }
}
