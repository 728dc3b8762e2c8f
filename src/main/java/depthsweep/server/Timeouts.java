package depthsweep.server;

import java.time.Duration;

/** Timeouts for a stream's first token and for each later token. Pings and SSE comments reset neither. */
public record Timeouts(Duration firstToken, Duration nextToken) {
    /** Used before any speed is known, when the request may have to load the model. */
    public static final Timeouts LOADING = new Timeouts(Duration.ofMinutes(15), Duration.ofMinutes(2));
}
