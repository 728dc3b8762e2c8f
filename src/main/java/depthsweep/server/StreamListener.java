package depthsweep.server;

import org.jspecify.annotations.Nullable;

/** Receives a stream's progress after a short delay, never while a chunk is being timed. */
public interface StreamListener {
    StreamListener NONE = new StreamListener() {};

    default void onFirstResponse(long micros) {}

    /** {@code tokenCount} is null if the server reports no running count. */
    default void onOutput(long micros, String text, @Nullable Integer tokenCount) {}
}
