package depthsweep.serverlog;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One completed request in a llama-server log.
 *
 * @param contextAtGeneration the tokens in the cache when generation began, which is the whole prompt
 * @param processedTokens the prompt tokens that were not cached
 * @param prefillSpeed null if fewer than 2 tokens were processed; likewise {@code generationSpeed}
 * @param acceptanceRate accepted over drafted tokens; null without speculative decoding
 * @param concurrency the maximum number of requests in flight during this one
 */
public record LoggedRequest(
        int contextAtGeneration,
        int processedTokens,
        @Nullable Double prefillSpeed,
        int generatedTokens,
        @Nullable Double generationSpeed,
        @Nullable Double acceptanceRate,
        int concurrency,
        List<ThroughputSample> throughputSamples) {
    /** The generation speed over the few seconds that end {@code seconds} after generation began. */
    public record ThroughputSample(double seconds, double tokensPerSecond) {}

    public LoggedRequest {
        throughputSamples = List.copyOf(throughputSamples);
    }
}
