package depthsweep.samplelog.entry;

import com.fasterxml.jackson.annotation.JsonProperty;
import org.apache.commons.lang3.ArrayUtils;
import org.apache.commons.lang3.Validate;
import org.jspecify.annotations.Nullable;

/**
 * A response's arrival times, in microseconds after the request was sent.
 *
 * @param sentUnixMicros from a clock that is monotonic within one process, so concurrent requests are comparable
 * @param chunkMicros the arrival time of each token-carrying chunk
 * @param chunkTokens the tokens in each chunk: from the server's running count, or its total apportioned by text length
 * @param overhead by the server's clock if {@code serverPrefillMs} is set, else by the client's
 */
public record RequestTiming(
        @JsonProperty("sentUnixMicros") long sentUnixMicros,
        @JsonProperty("firstResponseMicros") @Nullable Long firstResponseMicros,
        @JsonProperty("chunkMicros") long[] chunkMicros,
        @JsonProperty("chunkTokens") float[] chunkTokens,
        @JsonProperty("endMicros") long endMicros,
        @JsonProperty("serverPrefillMs") @Nullable Double serverPrefillMs,
        @JsonProperty("serverDecodeMs") @Nullable Double serverDecodeMs,
        @JsonProperty("overhead") @Nullable Overhead overhead) {

    /** A year, which keeps every sum and difference of times exact. */
    private static final long MAX_MICROS = 365L * 24 * 3600 * 1_000_000;

    public RequestTiming {
        Validate.isTrue(chunkMicros.length == chunkTokens.length, "chunkMicros and chunkTokens differ in length");
        Validate.isTrue(ArrayUtils.isSorted(chunkMicros), "chunkMicros is not ascending");
        for (float tokens : chunkTokens) {
            Validate.isTrue(tokens >= 0 && Float.isFinite(tokens), "chunkTokens has a value out of range");
        }
        Validate.inclusiveBetween(0, MAX_MICROS, endMicros);
        if (chunkMicros.length > 0) {
            Validate.inclusiveBetween(0, MAX_MICROS, chunkMicros[0]);
            Validate.inclusiveBetween(0, MAX_MICROS, chunkMicros[chunkMicros.length - 1]);
        }
    }

    public double sumTokens() {
        double sum = 0;
        for (float tokens : chunkTokens) {
            sum += tokens;
        }
        return sum;
    }

    /** A single token without text has no chunk, so the end of the response is used. */
    public double getFirstTokenWaitMs() {
        return (chunkMicros.length == 0 ? endMicros : chunkMicros[0]) / 1e3;
    }

    /**
     * The TTFT when only the cached prefix is resent: everything except the probe's own prefill.
     *
     * @param uncertaintyMs the standard deviation of that TTFT, plus the uncertainty of any decoding in the first chunk
     * @param tokens the number of prefix tokens that the server reprocessed
     * @param passMs one forward pass, which that TTFT includes: the time per generated token
     */
    public record Overhead(
            @JsonProperty("ms") double ms,
            @JsonProperty("spreadMs") double uncertaintyMs,
            @JsonProperty("tokens") int tokens,
            @JsonProperty("passMs") @Nullable Double passMs) {}
}
