package depthsweep.engine.identity;

import static org.assertj.core.api.Assertions.assertThat;

import depthsweep.plan.Dialect;
import depthsweep.samplelog.entry.Fingerprint;
import depthsweep.samplelog.entry.ServerIdentity;
import depthsweep.samplelog.entry.ServerInfo;
import depthsweep.samplelog.entry.SessionInfo;
import depthsweep.samplelog.entry.TopLogprobs;
import java.util.List;
import java.util.function.UnaryOperator;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ResumeValidatorTest {
    /** Creates an identity whose fingerprint is {@code distance} away from the one created with a distance of 0. */
    private static ServerIdentity createIdentity(
            float distance, boolean deterministic, boolean isLocal, long loadedBytes) {
        var topLogprobs = new TopLogprobs(new int[] {1, 2, 3}, new float[] {-2 + 3 * distance, -3, -4});
        return new ServerIdentity(
                isLocal ? "gguf:1" : null,
                null,
                isLocal ? "f16" : null,
                null,
                loadedBytes,
                null,
                new Fingerprint(List.of(topLogprobs), deterministic));
    }

    @ParameterizedTest
    @CsvSource({
        "0, false, false, false, 1, verified",
        "0.05, false, false, false, 1, unverified",
        "0.05, true, false, false, 1, refused",
        "0.05, false, false, false, 2, refused",
        "0, false, false, false, 2, verified",
        "0.05, true, true, false, 1, verified",
        "0.4, false, false, false, 1, refused",
        "0.4, false, true, false, 1, verified",
        "0.4, true, true, false, 1, refused",
        "0.4, false, false, true, 1, unverified"
    })
    void rejectsLogprobDifferenceOnlyAboveNoise(
            float distance,
            boolean deterministic,
            boolean isLocal,
            boolean appliesChatTemplate,
            long loadedBytes,
            String expected) {
        var serverInfo = new ServerInfo(Dialect.OPENAI, null, "m", null, null, null, null);
        SessionInfo stored = new SessionInfo(
                        "",
                        serverInfo,
                        SessionInfo.CacheVerificationMode.REPORTED,
                        List.of(),
                        null,
                        null,
                        null,
                        null,
                        "",
                        List.of(),
                        null,
                        null)
                .withIdentity(createIdentity(0, deterministic, isLocal, 1), List.of());
        String outcome;
        try {
            boolean verified = new ResumeValidator(stored, UnaryOperator.identity())
                    .verifyFingerprint(
                            createIdentity(distance, deterministic, isLocal, loadedBytes), appliesChatTemplate);
            outcome = verified ? "verified" : "unverified";
        } catch (ServerMismatchException _) {
            outcome = "refused";
        }
        assertThat(outcome).isEqualTo(expected);
    }
}
