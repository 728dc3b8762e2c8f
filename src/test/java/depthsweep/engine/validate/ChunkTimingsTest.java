package depthsweep.engine.validate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import depthsweep.metrics.SampleValidator;
import depthsweep.samplelog.entry.Fault;
import depthsweep.samplelog.entry.RequestTiming;
import depthsweep.samplelog.entry.TestCase;
import depthsweep.samplelog.entry.TokenCounts;
import depthsweep.server.Response;
import depthsweep.server.Usage;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

class ChunkTimingsTest {
    private static ChunkTimings createTimings(
            int generatedTokens, String finishReason, long gapMicros, int... charCounts) {
        List<Response.Chunk> chunks = IntStream.range(0, charCounts.length)
                .mapToObj(i -> new Response.Chunk(i * gapMicros, charCounts[i], 0, 1, null))
                .toList();
        return ChunkTimings.of(
                new Response(0, 0L, chunks, 0, Usage.of(9, 0, generatedTokens), "", finishReason, false, null, null),
                0);
    }

    @Test
    void assignsOneTokenPerChunkWhenCountsMatch() {
        assertThat(createTimings(4, "length", 10_000, 12, 1, 3, 7).tokenCounts())
                .containsExactly(1, 1, 1, 1);
    }

    @Test
    void excludesEndOfSequenceToken() {
        assertThat(createTimings(5, "stop", 10_000, 12, 1, 3, 7).tokenCounts()).containsExactly(1, 1, 1, 1);
    }

    @Test
    void countsEventsThatArrivedTogether() {
        List<Response.Chunk> chunks =
                List.of(new Response.Chunk(0, 4, 0, 3, null), new Response.Chunk(9000, 20, 0, 1, null));
        var usage = Usage.of(9, 0, 4);

        assertThat(ChunkTimings.of(new Response(0, 0L, chunks, 0, usage, "", "length", false, null, null), 0)
                        .tokenCounts())
                .containsExactly(3, 1);
    }

    @Test
    void splitsTotalByTextLength() {
        assertThat(createTimings(10, "length", 10_000, 4, 16, 8, 12).tokenCounts())
                .containsExactly(new float[] {1, 4, 2, 3}, within(1e-4f));
    }

    @Test
    void omitsDecodeRateAboveMaxChunkRate() {
        assertThat(findDecodeFault(createSingleTokenChunks(32, 500), 1)).isNull();
        assertThat(findDecodeFault(createSingleTokenChunks(32, 500), 32)).isEqualTo(Fault.TOO_FEW_CHUNKS);
        assertThat(findDecodeFault(createSingleTokenChunks(512, 500), 32)).isNull();
        assertThat(findDecodeFault(createSingleTokenChunks(512, 200), 32)).isEqualTo(Fault.TOO_FEW_CHUNKS);
    }

    @Test
    void omitsDecodeRateAboveMaxTokenRate() {
        int[] charCounts = IntStream.generate(() -> 128).limit(16).toArray();
        assertThat(findDecodeFault(createTimings(512, "length", 7000, charCounts), 1))
                .isNull();
        assertThat(findDecodeFault(createTimings(512, "length", 7000, charCounts), 32))
                .isEqualTo(Fault.TOO_FEW_CHUNKS);
    }

    private static @Nullable Fault findDecodeFault(ChunkTimings chunks, int clientCount) {
        Integer generatedTokens = chunks.usage().generatedTokens();
        return SampleValidator.addDetectedFaults(
                        List.of(),
                        new TestCase(0, 9, 32, clientCount),
                        new TokenCounts(9, 0, 9, generatedTokens, null, null),
                        new RequestTiming(0, null, chunks.arrivalMicros(), chunks.tokenCounts(), 0, null, null, null))
                .stream()
                .filter(Fault::invalidatesDecode)
                .findFirst()
                .orElse(null);
    }

    private static ChunkTimings createSingleTokenChunks(int tokenCount, long gapMicros) {
        return createTimings(
                tokenCount,
                "length",
                gapMicros,
                IntStream.generate(() -> 4).limit(tokenCount).toArray());
    }

    @Test
    void requiresMinChunkCountAndDurationForEstimatedCounts() {
        assertThat(findDecodeFault(createTimings(32, "length", 10_000, 16, 16, 16, 16, 16, 16, 16, 16), 1))
                .isNull();
        assertThat(createTimings(32, "length", 10_000, 16, 16, 16, 16, 16, 16, 16, 16)
                        .isCountUncertain())
                .isFalse();
        assertThat(createTimings(32, "length", 10_000, 64, 64).isCountUncertain())
                .isTrue();
        assertThat(findDecodeFault(createTimings(32, "length", 100, 16, 16, 16, 16, 16, 16, 16, 16), 1))
                .isEqualTo(Fault.TOO_FEW_CHUNKS);
        assertThat(findDecodeFault(createTimings(32, "length", 0, 128), 1)).isEqualTo(Fault.ONE_CHUNK);
    }
}
