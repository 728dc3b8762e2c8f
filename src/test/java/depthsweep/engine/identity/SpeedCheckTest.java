package depthsweep.engine.identity;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import depthsweep.engine.validate.ChunkTimings;
import depthsweep.samplelog.entry.Measurement;
import depthsweep.samplelog.entry.OutputStats;
import depthsweep.samplelog.entry.RequestTiming;
import depthsweep.samplelog.entry.Sample;
import depthsweep.samplelog.entry.SampleId;
import depthsweep.samplelog.entry.TestCase;
import depthsweep.samplelog.entry.TokenCounts;
import depthsweep.samplelog.entry.Validation;
import depthsweep.server.Usage;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalInt;
import org.junit.jupiter.api.Test;

class SpeedCheckTest {
    private static final int TOKEN_COUNT = 32;

    /** The gaps between tokens cycle through {@code gapsMs}. */
    private static ChunkTimings createChunks(int... gapsMs) {
        long[] arrivalMicros = new long[TOKEN_COUNT];
        for (int i = 1; i < arrivalMicros.length; i++) {
            arrivalMicros[i] = arrivalMicros[i - 1] + 1000L * gapsMs[i % gapsMs.length];
        }
        float[] tokenCounts = new float[TOKEN_COUNT];
        Arrays.fill(tokenCounts, 1);
        return new ChunkTimings(arrivalMicros, tokenCounts, true, Usage.NONE);
    }

    private static OptionalInt verifySpeed(ChunkTimings stored, ChunkTimings current) throws InterruptedException {
        var id = new SampleId("", 0, 0, Sample.Role.PROBE, new TestCase(1024, 128, TOKEN_COUNT, 1), 0, 0, 0);
        var counts = new TokenCounts(1152, 1024, 128, TOKEN_COUNT, null, null);
        var timing = new RequestTiming(0, null, stored.arrivalMicros(), stored.tokenCounts(), 0, null, null, null);
        var output = new OutputStats(null, 0, 0, null, OutputStats.OutputClass.NORMAL);
        var sample = new Sample(id, new Measurement(counts, timing, output, null), Validation.VALID);
        return SpeedCheck.verifySpeed(List.of(sample), (_, _) -> current);
    }

    @Test
    void acceptsOccasionalDelays() throws InterruptedException {
        assertThat(verifySpeed(createChunks(20), createChunks(20, 21, 90))).hasValue(1024);
    }

    @Test
    void rejectsSteadyChangeInEitherDirection() {
        assertThatThrownBy(() -> verifySpeed(createChunks(20), createChunks(40)))
                .hasMessageContaining("at depth 1K it decodes 25.0 t/s where the stored samples have 50.0 t/s");
        assertThatThrownBy(() -> verifySpeed(createChunks(20), createChunks(10)))
                .isInstanceOf(ServerMismatchException.class);
    }

    @Test
    void returnsEmptyForNoisySlowdown() throws InterruptedException {
        assertThat(verifySpeed(createChunks(20), createChunks(30, 50, 90))).isEmpty();
        assertThat(verifySpeed(createChunks(30, 50, 90), createChunks(20))).isEmpty();
    }
}
