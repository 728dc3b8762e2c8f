package depthsweep.plan;

import com.fasterxml.jackson.annotation.JsonProperty;
import depthsweep.common.StoredNames;

/** llama-benchy's {@code --latency-mode}: which request is timed for the latency shown beside the results. */
public enum LatencyMode {
    @JsonProperty("API")
    API,
    @JsonProperty("GENERATION")
    GENERATION,
    /** Also leaves the overhead in est_ppt, on servers that report no prefill time. */
    @JsonProperty("NONE")
    NONE;

    /** The name that the flag takes and reports show. */
    public String getId() {
        return StoredNames.getId(this);
    }
}
