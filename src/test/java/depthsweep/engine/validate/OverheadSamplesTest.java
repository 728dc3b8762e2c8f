package depthsweep.engine.validate;

import static org.assertj.core.api.Assertions.assertThat;

import depthsweep.samplelog.entry.RequestTiming;
import depthsweep.server.Response;
import depthsweep.server.Usage;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OverheadSamplesTest {
    private static OverheadSamples createSamples(@Nullable Integer cachedTokens, int... ttftMs) {
        List<Response> responses = new ArrayList<>();
        for (int ms : ttftMs) {
            List<Response.Chunk> chunks = List.of(new Response.Chunk(ms * 1000L, 1, 0, 1, null));
            responses.add(new Response(
                    0, 0L, chunks, ms * 1000L, Usage.of(1000, cachedTokens, 1), "a", null, false, null, null));
        }
        return new OverheadSamples(1000, responses);
    }

    @Test
    void discardsOneOutlierPerEightSamples() {
        assertThat(createSamples(999, 10, 10, 10, 10, 10, 10, 10, 500).computeClientOverhead(null, 2.0))
                .isEqualTo(new RequestTiming.Overhead(10, 0, 0, 2.0));
        assertThat(createSamples(999, 10, 10, 10, 500)
                        .computeClientOverhead(null, 2.0)
                        .uncertaintyMs())
                .isEqualTo(245);
    }

    @ParameterizedTest
    @CsvSource({"992, 500, 7", ", 500, 499", ", , 0"})
    void countsReprocessedTokensFromOwnCountElseTheProbes(
            @Nullable Integer ownCount, @Nullable Integer probeCount, int expected) {
        assertThat(createSamples(ownCount, 10, 10)
                        .computeClientOverhead(probeCount, null)
                        .tokens())
                .isEqualTo(expected);
    }
}
