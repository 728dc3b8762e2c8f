package depthsweep.metrics;

import depthsweep.samplelog.entry.RequestTiming;
import org.jspecify.annotations.Nullable;

/**
 * The period in which one request was decoding, and its token count.
 *
 * @param startMicros relative to sending the request
 * @param tokenCount excludes the tokens generated before {@code startMicros}
 */
public record DecodeInterval(double startMicros, double durationMicros, double tokenCount, TimeSource timeSource) {

    public enum TimeSource {
        /** Chunk arrival times only. */
        STREAM,
        /** Chunk arrival times that agree with the server's decode time. */
        CONFIRMED_STREAM,
        /** The server's decode time, because chunks were delayed in delivery. */
        SERVER
    }

    /** In a shorter interval, the client's scheduling latency would distort the rate. */
    private static final double MIN_DURATION_MICROS = 4000;

    private static final double MAX_TOKENS_PER_MS = 20;

    // One thread timestamps all clients' chunks. Beyond either limit, its latency distorts the rate.
    private static final double MIN_DURATION_PER_CLIENT_MICROS = 1000;
    private static final double MAX_TOTAL_TOKENS_PER_MS = 80;

    /** The delay of a chunk when the server's threads occupy every core. */
    private static final double MAX_SCHEDULING_DELAY_MICROS = 25_000;

    /** The number of gaps needed to conclude that a stream is consistently slower than the server's decode time. */
    private static final int MIN_GAP_COUNT = 4;

    /** With fewer gaps, a stream contradicts the server's decode time if it is longer by this factor. */
    private static final double MAX_UNEXPLAINED_RATIO = 2;

    /** Null if there are fewer than 2 chunks, or the client's and the server's clocks conflict irresolvably. */
    public static @Nullable DecodeInterval of(RequestTiming timing) {
        long[] arrivals = timing.chunkMicros();
        if (arrivals.length < 2) {
            return null;
        }
        long endMicros = arrivals[arrivals.length - 1];
        double spanMicros = (double) endMicros - arrivals[0];
        double tokenCount = timing.sumTokens() - timing.chunkTokens()[0];
        double stepCount = timing.sumTokens() - 1;
        if (!(spanMicros > 0 && tokenCount > 0 && stepCount > 0)) {
            return null;
        }
        Double serverMs = ServerClock.verifyDuration(timing.serverDecodeMs(), timing);
        if (serverMs == null) {
            return new DecodeInterval(arrivals[0], spanMicros, tokenCount, TimeSource.STREAM);
        }
        double stepMicros = serverMs * 1e3 / stepCount;
        double tolerance = Math.max(0.01, ServerClock.DECODE_TOLERANCE_TOKENS / stepCount);
        double serverSpanMicros = stepMicros * tokenCount;
        if (Math.abs(spanMicros / serverSpanMicros - 1) <= tolerance) {
            return new DecodeInterval(arrivals[0], spanMicros, tokenCount, TimeSource.CONFIRMED_STREAM);
        }
        if (spanMicros - serverSpanMicros > MAX_SCHEDULING_DELAY_MICROS && isSlowerThroughout(timing, stepMicros)) {
            if (arrivals.length > MIN_GAP_COUNT && timing.chunkTokens()[0] <= tokenCount) {
                return new DecodeInterval(arrivals[0], spanMicros, tokenCount, TimeSource.STREAM);
            }
            if (spanMicros > MAX_UNEXPLAINED_RATIO * serverMs * 1e3) {
                return null;
            }
        }
        // A buffering proxy releases its chunks when decoding ends.
        return new DecodeInterval(endMicros - serverMs * 1e3, serverMs * 1e3, stepCount, TimeSource.SERVER);
    }

    /** A cost that the server's clock omits lengthens nearly every gap; a delayed delivery lengthens only a few. */
    private static boolean isSlowerThroughout(RequestTiming timing, double stepMicros) {
        long[] arrivals = timing.chunkMicros();
        int slowerCount = 0;
        for (int i = 1; i < arrivals.length; i++) {
            slowerCount += arrivals[i] - arrivals[i - 1] > stepMicros * timing.chunkTokens()[i] ? 1 : 0;
        }
        return slowerCount >= 0.75 * (arrivals.length - 1);
    }

    double getEndMicros() {
        return startMicros + durationMicros;
    }

    public double getTokensPerSecond() {
        return tokenCount * 1e6 / durationMicros;
    }

    /** Whether the client could time this interval among {@code clientCount} streams at {@code speedup}x its rate. */
    public boolean isWithinClientLimits(int clientCount, double speedup) {
        double micros = durationMicros / speedup;
        double tokensPerMs = tokenCount * 1e3 / micros;
        return timeSource != TimeSource.STREAM
                || (micros >= Math.max(MIN_DURATION_MICROS, clientCount * MIN_DURATION_PER_CLIENT_MICROS)
                        && tokensPerMs <= Math.min(MAX_TOKENS_PER_MS, MAX_TOTAL_TOKENS_PER_MS / clientCount));
    }
}
