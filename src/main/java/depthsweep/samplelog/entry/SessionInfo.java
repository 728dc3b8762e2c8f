package depthsweep.samplelog.entry;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonTypeName;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The conditions of one server session, which apply to the samples that follow. A resumed variant has several.
 *
 * @param depths the depths to measure, limited to the context size
 * @param latencyMs the round-trip time of the request that {@code --latency-mode} selects
 * @param startup null for a server that was already running
 * @param host null for a remote server
 * @param textDigest identifies the corpus, so that resuming detects a change
 * @param notes sentences about the loaded model that qualify every metric
 * @param identity null in format 1
 * @param sampling null in format 1
 */
@JsonTypeName("connection")
public record SessionInfo(
        @JsonProperty("variant") String variant,
        @JsonProperty("server") ServerInfo server,
        @JsonProperty("cacheCheck") CacheVerificationMode cacheVerification,
        @JsonProperty("depths") List<Integer> depths,
        @JsonProperty("latencyMs") @Nullable Double latencyMs,
        @JsonProperty("startup") @Nullable StartupInfo startup,
        @JsonProperty("machine") @Nullable HostInfo host,
        @JsonProperty("gpuReady") @Nullable GpuState gpuReady,
        @JsonProperty("textDigest") String textDigest,
        @JsonProperty("notes") List<String> notes,
        @JsonProperty("identity") @Nullable ServerIdentity identity,
        @JsonProperty("sampling") @Nullable SentSampling sampling)
        implements SampleLogEntry.VariantEntry {

    /** How prefix cache hits are verified. */
    public enum CacheVerificationMode {
        /** Each response reports its cached token count. */
        @JsonProperty("REPORTED")
        REPORTED,
        /** Inferred from the server's counters. */
        @JsonProperty("METRICS")
        METRICS,
        /** Inferred from request durations. */
        @JsonProperty("TIMING")
        TIMING,
        /** Measured cold, as the user requested. */
        @JsonProperty("COLD_BY_REQUEST")
        COLD_BY_REQUEST,
        /** Measured cold, because the server has no working prefix cache. */
        @JsonProperty("NO_CACHE")
        NO_CACHE;

        public boolean isCold() {
            return this == COLD_BY_REQUEST || this == NO_CACHE;
        }
    }

    public SessionInfo {
        depths = List.copyOf(depths);
        notes = List.copyOf(notes);
    }

    /** The KV type in the server's log, else the one that its API reports. Never the user's unverified label. */
    public @Nullable String getEffectiveKvType() {
        return startup != null && startup.kvInUse() != null ? startup.kvInUse() : server.kvType();
    }

    public SessionInfo withIdentity(ServerIdentity newIdentity, List<String> newNotes) {
        return new SessionInfo(
                variant,
                server,
                cacheVerification,
                depths,
                latencyMs,
                startup,
                host,
                gpuReady,
                textDigest,
                newNotes,
                newIdentity,
                sampling);
    }
}
