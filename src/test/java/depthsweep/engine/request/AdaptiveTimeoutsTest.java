package depthsweep.engine.request;

import static org.assertj.core.api.Assertions.assertThat;

import depthsweep.server.Response;
import depthsweep.server.Timeouts;
import depthsweep.server.Usage;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

class AdaptiveTimeoutsTest {
    /** Records a prefill of 2048 tokens at 1000 t/s, and an inter-token gap of 50 ms. */
    private static AdaptiveTimeouts createAfterOneProbe(@Nullable Double timeoutSeconds) {
        var timeouts = new AdaptiveTimeouts(timeoutSeconds);
        var chunks =
                List.of(new Response.Chunk(2_048_000, 1, 0, 1, null), new Response.Chunk(2_098_000, 1, 0, 1, null));
        timeouts.recordResponse(
                new Response(0, 0L, chunks, 0, Usage.of(2048, 0, 2), "", null, false, null, null), 2048);
        return timeouts;
    }

    @Test
    void scalesTimeoutsWithDepth() {
        assertThat(createAfterOneProbe(null).computeTimeouts(262_144, 1).firstToken())
                .isGreaterThan(Duration.ofHours(2));
        assertThat(createAfterOneProbe(null).computeTimeouts(2048, 1).firstToken())
                .isLessThan(Duration.ofMinutes(1));
        assertThat(createAfterOneProbe(null).computeTimeouts(262_144, 1).nextToken())
                .isLessThan(Duration.ofMinutes(10));
        assertThat(createAfterOneProbe(null).computeTimeouts(2048, 1).nextToken())
                .isLessThan(Duration.ofSeconds(15));
    }

    @Test
    void usesFixedTimeoutForFirstAndNextToken() {
        assertThat(createAfterOneProbe(1.5).computeTimeouts(262_144, 4))
                .isEqualTo(new Timeouts(Duration.ofMillis(1500), Duration.ofMillis(1500)));
    }
}
