package depthsweep.engine.validate;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import depthsweep.metrics.DecodeInterval;
import depthsweep.samplelog.entry.RequestTiming;
import depthsweep.server.Response;
import depthsweep.server.Usage;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The arrival time and token count of each chunk of a response.
 *
 * @param tokenCounts from the server's cumulative count if every chunk has one, otherwise the total distributed by text
 *     length
 */
public record ChunkTimings(long[] arrivalMicros, float[] tokenCounts, boolean hasExactCounts, Usage usage) {

    /** The standard deviation of a token's length in characters, as a fraction of the mean. */
    private static final double TOKEN_LENGTH_RELATIVE_STD_DEV = 0.4;

    private static final double MAX_COUNT_RELATIVE_ERROR = 0.03;

    /** The first {@code unstreamedTokens} tokens produce no stream event, and are attributed to the first chunk. */
    public static ChunkTimings of(Response response, int unstreamedTokens) {
        List<Response.Chunk> chunks = response.chunks();
        long[] arrivalMicros = chunks.stream().mapToLong(Response.Chunk::micros).toArray();
        float[] tokenCounts = new float[chunks.size()];
        if (chunks.stream().allMatch(chunk -> chunk.cumulativeTokens() != null)) {
            int previousTotal = 0;
            for (int i = 0; i < tokenCounts.length; i++) {
                int cumulativeTokens = requireNonNull(chunks.get(i).cumulativeTokens());
                tokenCounts[i] = (float) (cumulativeTokens - previousTotal);
                previousTotal = cumulativeTokens;
            }
            return new ChunkTimings(arrivalMicros, tokenCounts, true, response.usage());
        }
        int eventCount = response.countEvents();
        int totalTokens = requireNonNullElse(response.usage().generatedTokens(), eventCount);
        // The end-of-sequence token is included in the usage count but has no event.
        totalTokens -= "stop".equals(response.finishReason()) && totalTokens > eventCount ? 1 : 0;
        int leadingTokens = Math.clamp(totalTokens - eventCount, 0, unstreamedTokens);
        totalTokens -= leadingTokens;
        int surplusTokens = totalTokens - eventCount;
        // Each event has at least one token. The surplus goes to chunks with more text than that explains.
        double totalChars =
                Math.max(1, chunks.stream().mapToInt(Response.Chunk::countChars).sum());
        double[] surplusWeights = new double[tokenCounts.length];
        for (int i = 0; i < tokenCounts.length; i++) {
            Response.Chunk chunk = chunks.get(i);
            tokenCounts[i] = (float) (chunk.eventCount() * Math.min(1, totalTokens / (double) eventCount));
            surplusWeights[i] =
                    Math.max(0, (double) totalTokens * chunk.countChars() / totalChars - chunk.eventCount());
        }
        if (tokenCounts.length > 0) {
            tokenCounts[0] += (float) leadingTokens;
            allocateSurplusTokens(tokenCounts, Math.max(0, surplusTokens), surplusWeights);
        }
        return new ChunkTimings(arrivalMicros, tokenCounts, surplusTokens == 0, response.usage());
    }

    /** Distributes {@code surplusTokens} by {@code weights}, with an integer part for the first chunk. */
    private static void allocateSurplusTokens(float[] tokenCounts, int surplusTokens, double[] weights) {
        double remainingWeight = Arrays.stream(weights).skip(1).sum();
        long firstChunkSurplus = remainingWeight == 0
                ? surplusTokens
                : Math.round(surplusTokens * weights[0] / (weights[0] + remainingWeight));
        tokenCounts[0] += (float) firstChunkSurplus;
        for (int i = 1; i < tokenCounts.length && remainingWeight > 0; i++) {
            tokenCounts[i] += (float) ((surplusTokens - firstChunkSurplus) * weights[i] / remainingWeight);
        }
    }

    public RequestTiming toTiming(Response response, RequestTiming.@Nullable Overhead overhead) {
        return new RequestTiming(
                response.sentUnixMicros(),
                response.firstResponseMicros(),
                arrivalMicros,
                tokenCounts,
                response.endMicros(),
                usage.prefillMs(),
                usage.decodeMs(),
                overhead);
    }

    private double countTokensAfterFirstChunk() {
        return IntStream.range(1, tokenCounts.length)
                .mapToDouble(i -> tokenCounts[i])
                .sum();
    }

    /** Ignores server-reported times. Returns null if the chunks arrived too close together for the client to time. */
    private @Nullable DecodeInterval getStreamInterval() {
        DecodeInterval interval =
                DecodeInterval.of(new RequestTiming(0, null, arrivalMicros, tokenCounts, 0, null, null, null));
        return interval != null && interval.isWithinClientLimits(1, 1) ? interval : null;
    }

    /** Returns true if more than one token was generated but the chunks arrived too close together to time. */
    public boolean isBuffered() {
        return requireNonNullElse(usage.generatedTokens(), 0) > 1
                && arrivalMicros.length > 0
                && getStreamInterval() == null;
    }

    /** Returns the standard deviation of the first chunk's token count. */
    private double estimateFirstChunkError() {
        return hasExactCounts || arrivalMicros.length < 2
                ? 0
                : TOKEN_LENGTH_RELATIVE_STD_DEV * Math.sqrt(tokenCounts[0]);
    }

    /** Returns true if the first chunk's count error exceeds 3% of the later tokens, from which tg is computed. */
    boolean isCountUncertain() {
        return estimateFirstChunkError() > MAX_COUNT_RELATIVE_ERROR * countTokensAfterFirstChunk();
    }

    /** The standard deviation of the first chunk's decode time. The count's error also affects the pass time. */
    double estimateFirstChunkErrorMs() {
        Double forwardPassMs = computeForwardPassMs();
        return forwardPassMs == null
                ? 0
                : forwardPassMs * estimateFirstChunkError() * (1 + (tokenCounts[0] - 1) / countTokensAfterFirstChunk());
    }

    /** The time per generated token, even if it is too imprecise for tg; null without a stream interval. */
    public @Nullable Double computeForwardPassMs() {
        DecodeInterval interval = getStreamInterval();
        return interval == null ? null : 1e3 / interval.getTokensPerSecond();
    }
}
