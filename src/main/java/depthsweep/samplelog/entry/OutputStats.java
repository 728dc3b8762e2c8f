package depthsweep.samplelog.entry;

import com.fasterxml.jackson.annotation.JsonProperty;
import org.jspecify.annotations.Nullable;

/**
 * Statistics of a request's generated text, which is not stored.
 *
 * @param reasoningTokens the server's count, or the tokens of the chunks that carried reasoning
 */
public record OutputStats(
        @JsonProperty("finishReason") @Nullable String finishReason,
        @JsonProperty("contentChars") int contentChars,
        @JsonProperty("reasoningChars") int reasoningChars,
        @JsonProperty("reasoningTokens") @Nullable Integer reasoningTokens,
        @JsonProperty("shape") OutputClass outputClass) {

    public enum OutputClass {
        @JsonProperty("NORMAL")
        NORMAL,
        /** A repeating phrase, which inflates the acceptance rate of speculative decoding. */
        @JsonProperty("LOOPING")
        LOOPING,
        @JsonProperty("ONE_TOKEN")
        ONE_TOKEN,
        @JsonProperty("INVALID_TEXT")
        INVALID_TEXT,
        @JsonProperty("EMPTY")
        EMPTY;

        public boolean isRepetitive() {
            return this == LOOPING || this == ONE_TOKEN;
        }

        public boolean isDegenerate() {
            return this != NORMAL && this != LOOPING;
        }
    }
}
