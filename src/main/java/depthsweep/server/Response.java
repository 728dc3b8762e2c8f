package depthsweep.server;

import depthsweep.common.StoredNames;
import depthsweep.common.UserException;
import depthsweep.samplelog.entry.Fault;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The unvalidated result of one request.
 *
 * @param chunks the chunks that carried tokens
 * @param text reasoning and content, in generation order
 * @param truncated the server reported a truncation
 * @param logprobs of the first token, if requested and returned
 */
public record Response(
        long sentUnixMicros,
        @Nullable Long firstResponseMicros,
        List<Chunk> chunks,
        long endMicros,
        Usage usage,
        String text,
        @Nullable String finishReason,
        boolean truncated,
        @Nullable Logprobs logprobs,
        @Nullable Failure failure) {

    /** The events of one socket read. {@code cumulativeTokens} is null if the server reports no running count. */
    public record Chunk(
            long micros,
            int contentChars,
            int reasoningChars,
            int eventCount,
            @Nullable Integer cumulativeTokens) {
        public int countChars() {
            return contentChars + reasoningChars;
        }
    }

    /** Why the response is incomplete. {@code status} is the HTTP status, or null if no header arrived. */
    public record Failure(
            Fault fault, String detail, @Nullable Integer status) {}

    public int countEvents() {
        return chunks.stream().mapToInt(Chunk::eventCount).sum();
    }

    /** The time to first token. A single token without text produces no chunk, so the response's end time is used. */
    public double getFirstTokenMs() {
        return (chunks.isEmpty() ? endMicros : chunks.getFirst().micros()) / 1e3;
    }

    public Response withCachedTokens(@Nullable Integer cachedTokens) {
        return withUsage(usage.withCachedTokens(cachedTokens));
    }

    public Response withoutServerTimes() {
        return withUsage(usage.withTimes(null, null));
    }

    private Response withUsage(Usage newUsage) {
        return new Response(
                sentUnixMicros,
                firstResponseMicros,
                chunks,
                endMicros,
                newUsage,
                text,
                finishReason,
                truncated,
                logprobs,
                failure);
    }

    /** Throws unless this response succeeded and has token counts. For requests that a sweep cannot start without. */
    public Response requireSuccess() {
        if (failure != null) {
            String fault = StoredNames.getId(failure.fault());
            throw new UserException("A setup request failed (" + fault + "): " + failure.detail()
                    + ". Check the server's log, --model, --server and --extra-body.");
        }
        if (usage.promptTokens() == null || usage.generatedTokens() == null) {
            throw new UserException("The server's stream has no token counts. The server must honour"
                    + " stream_options.include_usage; if a proxy removes it, set --base-url to the server itself.");
        }
        return this;
    }
}
