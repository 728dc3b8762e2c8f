package depthsweep.metrics;

import static java.util.Objects.requireNonNullElse;

import depthsweep.samplelog.entry.RequestTiming;
import org.jspecify.annotations.Nullable;

/** Verifies the durations that a server reports against the client's clock. On a conflict, neither duration is used. */
public final class ServerClock {
    /** The rates of two machines' clocks may differ by this factor. */
    private static final double MAX_CLOCK_RATIO = 1.01;

    /** Servers differ by one token in what their decode time covers. */
    static final double DECODE_TOLERANCE_TOKENS = 1.25;

    private static final double RESOLUTION_MS = 0.001;

    private ServerClock() {}

    /** Whether the reported prefill time exceeds the TTFT, or prefill plus decode exceeds the request's duration. */
    public static boolean contradictsClient(RequestTiming timing) {
        double prefillMs = requireNonNullElse(timing.serverPrefillMs(), 0.0);
        double decodeMs = requireNonNullElse(timing.serverDecodeMs(), 0.0);
        double overlapFraction = DECODE_TOLERANCE_TOKENS / Math.max(DECODE_TOLERANCE_TOKENS, timing.sumTokens());
        return !(prefillMs <= MAX_CLOCK_RATIO * timing.getFirstTokenWaitMs()
                && prefillMs + decodeMs * (1 - overlapFraction) <= MAX_CLOCK_RATIO * timing.endMicros() / 1e3);
    }

    /** Returns {@code ms}, a server-reported duration of {@code timing}, or null if it cannot be used. */
    static @Nullable Double verifyDuration(@Nullable Double ms, RequestTiming timing) {
        return ms == null || ms < RESOLUTION_MS || contradictsClient(timing) ? null : ms;
    }
}
