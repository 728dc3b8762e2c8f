package depthsweep.engine.validate;

import static org.assertj.core.api.Assertions.assertThat;

import depthsweep.engine.validate.PartialHitDetector.PrefillMeasurement;
import depthsweep.samplelog.entry.TestCase;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Prefill takes 1 ms per token, and a partial hit adds 300 ms to a probe of any size. */
class PartialHitDetectorTest {
    private static final TestCase TEST_CASE = new TestCase(4096, 1000, 32, 1);

    private final PartialHitDetector detector = new PartialHitDetector();

    private boolean isFullHit(double fullMs, Double... halfMs) throws InterruptedException {
        var halfProbeTimes = List.of(halfMs).iterator();
        boolean accepted = detector.isFullHit(
                TEST_CASE,
                new PrefillMeasurement(1000, fullMs),
                _ -> new PrefillMeasurement(500, halfProbeTimes.next()));
        assertThat(halfProbeTimes).as("half probes that were not sent").isExhausted();
        return accepted;
    }

    @Test
    void sendsOneHalfProbeForAllRunsOfHealthyDepth() throws InterruptedException {
        assertThat(isFullHit(1000, 500.0)).isTrue();
        assertThat(isFullHit(1010)).isTrue();
    }

    @Test
    void retriesStalledHalfProbe() throws InterruptedException {
        assertThat(isFullHit(1000, 900.0, 500.0)).isTrue();
    }

    @Test
    void keepsResultWhenLaterProbeStalls() throws InterruptedException {
        assertThat(isFullHit(1300, 800.0, 800.0, 800.0)).isFalse();
        assertThat(isFullHit(1900)).isFalse();
    }

    @Test
    void detectsPartialHitAfterStalledFirstProbe() throws InterruptedException {
        assertThat(isFullHit(1900, 800.0)).isTrue();
        assertThat(isFullHit(1300, 800.0, 800.0)).isFalse();
    }

    @Test
    void allowsFixedTimeMeasuredAtDepthZero() throws InterruptedException {
        detector.calibrate(1000, new PrefillMeasurement(1000, 1300), new PrefillMeasurement(500, 800));

        assertThat(isFullHit(1300, 800.0)).isTrue();
    }
}
