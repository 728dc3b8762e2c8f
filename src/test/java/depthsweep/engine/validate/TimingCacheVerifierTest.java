package depthsweep.engine.validate;

import static org.assertj.core.api.Assertions.assertThat;

import depthsweep.samplelog.entry.Fault;
import depthsweep.samplelog.entry.TestCase;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TimingCacheVerifierTest {
    private final TimingCacheVerifier verifier = new TimingCacheVerifier(1.0);

    private @Nullable Fault verify(int depth, double prefillMs, @Nullable Double fillMsPerToken) {
        return verifier.verifyPrefillTime(new TestCase(depth, 1000, 32, 1), prefillMs, fillMsPerToken);
    }

    @ParameterizedTest
    @CsvSource({"1405,", "1406, CACHE_LOST", "595,", "594, UNEXPECTED_HIT"})
    void rejectsTimeOutsideBoundsOfPreviousDepth(double prefillMs, @Nullable Fault expected) {
        assertThat(verify(0, 1000, null)).isNull();
        assertThat(verify(4096, prefillMs, null)).isEqualTo(expected);
    }

    @Test
    void acceptsSlowdownThatTheFillPredicts() {
        verify(0, 1000, null);
        assertThat(verify(4096, 2800, 1.5)).isNull();
    }

    @Test
    void acceptsSlowdownThatARepeatConfirms() {
        verify(0, 1000, null);
        assertThat(verify(4096, 4000, null)).isEqualTo(Fault.CACHE_LOST);
        assertThat(verify(4096, 4500, null)).isNull();
    }

    @Test
    void rejectsNearZeroTimeEvenIfRepeated() {
        verify(0, 1000, null);
        assertThat(verify(4096, 100, null)).isEqualTo(Fault.UNEXPECTED_HIT);
        assertThat(verify(4096, 100, null)).isEqualTo(Fault.UNEXPECTED_HIT);
    }
}
