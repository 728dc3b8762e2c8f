package depthsweep.samplelog.entry;

import com.fasterxml.jackson.annotation.JsonProperty;
import org.apache.commons.lang3.ObjectUtils;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/**
 * What identifies a server's weights and cache configuration, beyond their names. An unknown component is null.
 *
 * @param weightsDigest {@code SCHEME:HEX}; only digests of one scheme are comparable
 * @param modelSize the parameter count and the weights' size, as the server reports them
 * @param kvArguments the KV types in a local process's command line or environment
 * @param ropeArguments the RoPE options in a local process's command line or environment
 * @param loadedBytes Ollama's allocation for the model, which includes the KV cache
 * @param instanceId differs for every server process
 */
public record ServerIdentity(
        @JsonProperty("weightsDigest") @Nullable String weightsDigest,
        @JsonProperty("modelSize") @Nullable String modelSize,
        @JsonProperty("kvArguments") @Nullable String kvArguments,
        @JsonProperty("ropeArguments") @Nullable String ropeArguments,
        @JsonProperty("loadedBytes") @Nullable Long loadedBytes,
        @JsonProperty("instanceId") @Nullable String instanceId,
        @JsonProperty("fingerprint") @Nullable Fingerprint fingerprint) {
    public static final ServerIdentity UNKNOWN = new ServerIdentity(null, null, null, null, null, null, null);

    /** The value of {@code ropeArguments} for a server that was given no RoPE option. */
    public static final String DEFAULT_ROPE = "default";

    public enum WeightsMatch {
        SAME,
        DIFFERENT,
        UNVERIFIED
    }

    public WeightsMatch compareWeights(ServerIdentity other) {
        if (weightsDigest != null
                && other.weightsDigest != null
                && other.weightsDigest.startsWith(StringUtils.substringBefore(weightsDigest, ':') + ":")) {
            return weightsDigest.equals(other.weightsDigest) ? WeightsMatch.SAME : WeightsMatch.DIFFERENT;
        }
        boolean sizesDiffer = modelSize != null && other.modelSize != null && !modelSize.equals(other.modelSize);
        boolean areUnrelated =
                fingerprint != null && other.fingerprint != null && fingerprint.isUnrelatedTo(other.fingerprint);
        return sizesDiffer || areUnrelated ? WeightsMatch.DIFFERENT : WeightsMatch.UNVERIFIED;
    }

    public ServerIdentity withFingerprint(@Nullable Fingerprint newFingerprint) {
        return new ServerIdentity(
                weightsDigest, modelSize, kvArguments, ropeArguments, loadedBytes, instanceId, newFingerprint);
    }

    /** Takes unknown components from {@code previous}, an earlier identity of the same variant. */
    public ServerIdentity withDefaults(ServerIdentity previous) {
        return new ServerIdentity(
                ObjectUtils.firstNonNull(weightsDigest, previous.weightsDigest),
                ObjectUtils.firstNonNull(modelSize, previous.modelSize),
                ObjectUtils.firstNonNull(kvArguments, previous.kvArguments),
                ObjectUtils.firstNonNull(ropeArguments, previous.ropeArguments),
                ObjectUtils.firstNonNull(loadedBytes, previous.loadedBytes),
                instanceId,
                ObjectUtils.firstNonNull(fingerprint, previous.fingerprint));
    }
}
