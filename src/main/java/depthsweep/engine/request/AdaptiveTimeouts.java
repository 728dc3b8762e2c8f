package depthsweep.engine.request;

import static java.util.Objects.requireNonNullElse;

import depthsweep.server.Response;
import depthsweep.server.Timeouts;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Derives timeouts from the slowest observed prefill and inter-token gap, unless --timeout is set. */
public final class AdaptiveTimeouts {
    private static final double BASE_TIMEOUT_MS = 10_000;
    private static final double MAX_TIMEOUT_MS = 30 * 86_400e3;
    private static final double PREFILL_SAFETY_FACTOR = 10;
    private static final double GAP_SAFETY_FACTOR = 50;
    private static final int MIN_TIMED_TOKENS = 128;

    private final @Nullable Duration fixedTimeout;
    private double maxPrefillMsPerToken;
    private int maxPromptTokens;
    private double maxGapMs;

    public AdaptiveTimeouts(@Nullable Double timeoutSeconds) {
        fixedTimeout = timeoutSeconds == null ? null : Duration.ofMillis(Math.round(timeoutSeconds * 1000));
    }

    /** {@code newTokens} is the number of prompt tokens that the server was expected to process. */
    void recordResponse(Response response, int newTokens) {
        if (response.failure() != null) {
            return;
        }
        if (newTokens >= MIN_TIMED_TOKENS) {
            maxPrefillMsPerToken = Math.max(maxPrefillMsPerToken, response.getFirstTokenMs() / newTokens);
            maxPromptTokens = Math.max(
                    maxPromptTokens, requireNonNullElse(response.usage().promptTokens(), 0));
        }
        List<Response.Chunk> chunks = response.chunks();
        for (int i = 1; i < chunks.size(); i++) {
            long gapMicros = chunks.get(i).micros() - chunks.get(i - 1).micros();
            maxGapMs = Math.max(maxGapMs, gapMicros / 1e3);
        }
    }

    /** Allows for prefilling the whole prompt, at a time per token that grows linearly with depth. */
    public Timeouts computeTimeouts(int promptTokens, int clientCount) {
        if (fixedTimeout != null) {
            return new Timeouts(fixedTimeout, fixedTimeout);
        }
        if (maxPromptTokens == 0) {
            return new Timeouts(Timeouts.LOADING.firstToken().plusSeconds(promptTokens), Timeouts.LOADING.nextToken());
        }
        double depthFactor = Math.max(1, promptTokens / (double) maxPromptTokens);
        double gapTimeoutMs = BASE_TIMEOUT_MS + GAP_SAFETY_FACTOR * maxGapMs * depthFactor;
        double prefillTimeoutMs =
                gapTimeoutMs + PREFILL_SAFETY_FACTOR * maxPrefillMsPerToken * depthFactor * promptTokens * clientCount;
        // One client's decoding is blocked during another client's prefill.
        Duration firstToken = toCappedDuration(prefillTimeoutMs);
        return new Timeouts(firstToken, clientCount > 1 ? firstToken : toCappedDuration(gapTimeoutMs));
    }

    private static Duration toCappedDuration(double ms) {
        return Duration.ofMillis((long) Math.min(ms, MAX_TIMEOUT_MS));
    }
}
