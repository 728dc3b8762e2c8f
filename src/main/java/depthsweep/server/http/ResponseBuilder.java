package depthsweep.server.http;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import depthsweep.common.NumberFormats;
import depthsweep.samplelog.entry.Fault;
import depthsweep.server.Logprobs;
import depthsweep.server.Response;
import depthsweep.server.StreamListener;
import depthsweep.server.Timeouts;
import depthsweep.server.Usage;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Builds a response from the events of one stream. */
public final class ResponseBuilder {
    /** Events closer than this came from one socket read, since no server generates that fast. */
    private static final long SAME_CHUNK_MICROS = 25;

    private static final int MAX_DETAIL_LENGTH = 300;
    private static final Pattern OVERFLOW_PATTERN = Pattern.compile(
            "(?i)context.?(size|length|window|limit)|(prompt|input).{0,40}(too long|longer than|exceeds)|max_model_len|maximum.{0,20}length");

    private final StreamListener listener;
    private final int maxEventCount;
    private final List<Response.Chunk> chunks = new ArrayList<>();
    private final StringBuilder text = new StringBuilder();
    private long eventMicros;
    private int eventCount;
    private long lastTokenMicros;
    private int tokenCount;
    private @Nullable Long firstResponseMicros;
    private Usage usage = Usage.NONE;
    private @Nullable String finishReason;
    private boolean isTruncated;
    private boolean isEnded;
    private boolean isTextCumulative;
    private @Nullable Logprobs logprobs;
    private Response.@Nullable Failure failure;

    ResponseBuilder(int maxTokens, StreamListener listener) {
        this.listener = listener;
        maxEventCount = 8 * maxTokens + 1024;
    }

    /** Sets the arrival time of the next event. */
    void setEventTime(long micros) {
        eventMicros = micros;
    }

    /** Adds an event's output, if any. It contains tokens if it has text or if {@code cumulativeCount} has increased. */
    public void addOutput(String content, String reasoning, @Nullable Integer cumulativeCount) {
        if (firstResponseMicros == null) {
            firstResponseMicros = eventMicros;
            listener.onFirstResponse(eventMicros);
        }
        Integer newTokenCount = hasNewTokens(cumulativeCount) ? requireNonNull(cumulativeCount) - tokenCount : null;
        if (content.isEmpty() && reasoning.isEmpty() && newTokenCount == null) {
            return;
        }
        if (++eventCount > maxEventCount) {
            fail(Fault.STREAM_ERROR, "the stream exceeded the limit of " + maxEventCount + " events");
        }
        tokenCount += requireNonNullElse(newTokenCount, 0);
        text.append(reasoning).append(content);
        boolean isSameChunk = !chunks.isEmpty() && eventMicros - lastTokenMicros < SAME_CHUNK_MICROS;
        Response.Chunk chunk = isSameChunk ? chunks.removeLast() : new Response.Chunk(eventMicros, 0, 0, 0, null);
        int contentChars = chunk.contentChars() + content.length();
        int reasoningChars = chunk.reasoningChars() + reasoning.length();
        Integer cumulativeTokens = newTokenCount == null ? null : cumulativeCount;
        chunks.add(new Response.Chunk(
                chunk.micros(), contentChars, reasoningChars, chunk.eventCount() + 1, cumulativeTokens));
        lastTokenMicros = eventMicros;
        listener.onOutput(eventMicros, reasoning + content, newTokenCount);
    }

    /**
     * Returns the suffix by which {@code eventText} extends the text so far, or else all of it. Equal text is a repeated
     * token, unless earlier events have shown that the stream is cumulative.
     */
    public String extractNewText(String eventText) {
        boolean isExtension =
                (isTextCumulative || eventText.length() > text.length()) && eventText.startsWith(text.toString());
        isTextCumulative = isExtension && !text.isEmpty();
        return isExtension ? eventText.substring(text.length()) : eventText;
    }

    public boolean hasNewTokens(@Nullable Integer cumulativeCount) {
        return cumulativeCount != null && cumulativeCount > tokenCount;
    }

    public void updateUsage(Usage latest) {
        usage = latest.withFallback(usage);
    }

    public void setFinishReason(@Nullable String reason) {
        if ("abort".equals(reason) || "error".equals(reason)) {
            recordStreamError("the server ended the request with finish reason " + reason);
        } else if (reason != null) {
            finishReason = reason;
        }
    }

    /** Only the first token's logprobs are retained. */
    public void recordLogprobs(JsonNode candidates) {
        if (logprobs == null && !candidates.isEmpty()) {
            logprobs = Logprobs.parse(candidates);
        }
    }

    public void markTruncated() {
        isTruncated = true;
    }

    public void markEnded() {
        isEnded = true;
    }

    public void recordStreamError(String message) {
        fail(OVERFLOW_PATTERN.matcher(message).find() ? Fault.CONTEXT_OVERFLOW : Fault.STREAM_ERROR, message);
    }

    void recordHttpError(int status, String body) {
        JsonNode json = JsonValues.parse(body);
        // A proxy's HTML error page adds nothing to the status, and may contain its host name.
        String message = json.isMissingNode() ? body.replaceFirst("(?s)<.*", "") : JsonValues.getErrorMessage(json);
        boolean isOverflow = status == 413 || OVERFLOW_PATTERN.matcher(message).find();
        Fault fault = isOverflow ? Fault.CONTEXT_OVERFLOW : Fault.REQUEST_FAILED;
        String detail = "HTTP " + status + (message.isBlank() ? "" : ": " + message);
        fail(status == 429 || status == 503 ? Fault.SERVER_BUSY : fault, detail);
    }

    void failIfTimedOut(long elapsedMicros, Timeouts timeouts) {
        Duration timeout = chunks.isEmpty() ? timeouts.firstToken() : timeouts.nextToken();
        if (!isComplete() && elapsedMicros - lastTokenMicros > timeout.toNanos() / 1000) {
            String seconds = NumberFormats.formatFixed(timeout.toMillis() / 1e3, 1);
            String awaited = chunks.isEmpty() ? "the first token" : "the next token";
            fail(Fault.STALLED, "timed out after %s s waiting for %s; increase --timeout".formatted(seconds, awaited));
        }
    }

    /** Only the first failure is recorded, since later ones are its consequences. */
    void fail(Fault fault, String detail) {
        if (failure == null) {
            // Truncates at a space, because the redactor would not recognize part of an echoed key.
            String normalized = StringUtils.normalizeSpace(detail);
            int endIndex = normalized.length() <= MAX_DETAIL_LENGTH
                    ? normalized.length()
                    : Math.max(0, normalized.lastIndexOf(' ', MAX_DETAIL_LENGTH));
            failure = new Response.Failure(fault, normalized.substring(0, endIndex), null);
        }
    }

    boolean isComplete() {
        return isEnded || failure != null;
    }

    Response build(long sentUnixMicros, long failedAtMicros, @Nullable Integer status) {
        return new Response(
                sentUnixMicros,
                firstResponseMicros,
                List.copyOf(chunks),
                failure == null ? eventMicros : failedAtMicros,
                usage,
                text.toString(),
                finishReason,
                isTruncated,
                logprobs,
                failure == null ? null : new Response.Failure(failure.fault(), failure.detail(), status));
    }
}
