package depthsweep.engine.identity;

import depthsweep.common.NumberFormats;
import depthsweep.samplelog.entry.Fingerprint;
import depthsweep.samplelog.entry.ServerIdentity;
import depthsweep.samplelog.entry.ServerInfo;
import depthsweep.samplelog.entry.SessionInfo;
import java.util.Objects;
import java.util.OptionalDouble;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Compares the current server with the one that produced the stored samples. Skips a property that either side lacks,
 * and throws {@code ServerMismatchException} on a difference.
 *
 * @param redactor has been applied to {@code stored} if that was read from the sample log
 */
record ResumeValidator(SessionInfo stored, UnaryOperator<String> redactor) {

    ServerIdentity getStoredIdentity() {
        return Objects.requireNonNullElse(stored.identity(), ServerIdentity.UNKNOWN);
    }

    boolean isSameInstance(ServerIdentity current) {
        return current.instanceId() != null
                && current.instanceId().equals(getStoredIdentity().instanceId());
    }

    /** Checks the properties that are available without a generation request. */
    void requireSameProperties(ServerInfo serverInfo, ServerIdentity current, String textDigest) {
        ServerIdentity previous = getStoredIdentity();
        requireEqual("model", stored.server().model(), serverInfo.model());
        requireEqual("server build", stored.server().describe(), serverInfo.describe());
        requireEqual("KV type", stored.server().kvType(), serverInfo.kvType());
        requireEqual("corpus digest", stored.textDigest(), textDigest);
        requireEqual("model size", previous.modelSize(), current.modelSize());
        if (previous.compareWeights(current) == ServerIdentity.WeightsMatch.DIFFERENT) {
            requireEqual("weights digest", previous.weightsDigest(), current.weightsDigest());
        }
        requireEqual("KV type", previous.kvArguments(), current.kvArguments());
        requireEqual("RoPE configuration", previous.ropeArguments(), current.ropeArguments());
    }

    void requireSameLoggedKvType(@Nullable String loggedKvType) {
        requireEqual("KV type", getStoredLoggedKvType(), loggedKvType);
    }

    void requireSameCacheMode(SessionInfo.CacheVerificationMode current) {
        requireEqual(
                "cache mode",
                stored.cacheVerification().isCold() ? "cold" : "cached",
                current.isCold() ? "cold" : "cached");
    }

    /**
     * Returns true if the server is verified to be unchanged, and false if the evidence is inconclusive.
     *
     * @param appliesChatTemplate the template may contain the date, which changes the logprobs
     */
    boolean verifyFingerprint(ServerIdentity current, boolean appliesChatTemplate) {
        ServerIdentity previous = getStoredIdentity();
        if (isSameInstance(current)) {
            return true;
        }
        boolean propertiesVerified = previous.compareWeights(current) == ServerIdentity.WeightsMatch.SAME
                && (getStoredLoggedKvType() != null
                        || (previous.kvArguments() != null && current.kvArguments() != null));
        Fingerprint expected = previous.fingerprint();
        Fingerprint actual = current.fingerprint();
        if (expected == null || actual == null) {
            return propertiesVerified;
        }
        OptionalDouble distance = expected.computeDistance(actual);
        if (distance.isEmpty()) {
            return propertiesVerified;
        }
        if (distance.getAsDouble() <= Fingerprint.ROUNDING_TOLERANCE) {
            return true;
        }
        boolean allocationDiffers = previous.loadedBytes() != null
                && current.loadedBytes() != null
                && !previous.loadedBytes().equals(current.loadedBytes());
        boolean noiseExcluded = (expected.deterministic() && actual.deterministic()) || allocationDiffers;
        boolean exceedsTolerance = !appliesChatTemplate && distance.getAsDouble() > Fingerprint.KERNEL_TOLERANCE;
        // Verified properties override one of the two indicators of a change, but not both.
        boolean changed = propertiesVerified ? noiseExcluded && exceedsTolerance : noiseExcluded || exceedsTolerance;
        if (changed || expected.isUnrelatedTo(actual)) {
            throw new ServerMismatchException(
                    "The server's logprobs for fixed prompts differ by "
                            + NumberFormats.formatFixed(distance.getAsDouble(), 4)
                            + " nats from those stored with the samples: its weights, KV type, RoPE or compute options changed");
        }
        return propertiesVerified;
    }

    private @Nullable String getStoredLoggedKvType() {
        return stored.startup() == null ? null : stored.startup().kvInUse();
    }

    private void requireEqual(String property, @Nullable String expected, @Nullable String actual) {
        if (expected != null
                && actual != null
                && !expected.equals(actual)
                && !expected.equals(redactor.apply(actual))) {
            throw new ServerMismatchException(
                    "The " + property + " was " + expected + " for the stored samples and is now " + actual);
        }
    }
}
