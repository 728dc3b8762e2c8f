package depthsweep.samplelog.entry;

import com.fasterxml.jackson.annotation.JsonProperty;
import org.apache.commons.lang3.Validate;

/**
 * The most likely tokens of one next-token distribution, in descending order. Empty if the server returned none.
 *
 * @param tokens the server's token ids, or hashes of the token text if it returns no ids
 * @param logprobs natural logarithms
 */
public record TopLogprobs(
        @JsonProperty("tokens") int[] tokens,
        @JsonProperty("logprobs") float[] logprobs) {
    /** The limit of Ollama and vLLM. It is requested from every server, so that results are comparable. */
    public static final int MAX_COUNT = 20;

    public static final TopLogprobs EMPTY = new TopLogprobs(new int[0], new float[0]);

    public TopLogprobs {
        Validate.isTrue(tokens.length == logprobs.length, "tokens and logprobs differ in length");
    }

    public boolean hasTokens() {
        return tokens.length > 0;
    }
}
