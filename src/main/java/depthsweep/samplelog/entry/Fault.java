package depthsweep.samplelog.entry;

import com.fasterxml.jackson.annotation.JsonProperty;

/** Why a sample, or its prefill or decode phase, is invalid. */
public enum Fault {
    @JsonProperty("REQUEST_FAILED")
    REQUEST_FAILED(Scope.ALL),
    @JsonProperty("SERVER_BUSY")
    SERVER_BUSY(Scope.ALL),
    @JsonProperty("CONTEXT_OVERFLOW")
    CONTEXT_OVERFLOW(Scope.ALL),
    @JsonProperty("STREAM_ERROR")
    STREAM_ERROR(Scope.ALL),
    @JsonProperty("STREAM_BROKEN")
    STREAM_BROKEN(Scope.ALL),
    @JsonProperty("STALLED")
    STALLED(Scope.ALL),
    @JsonProperty("NO_COUNTS")
    NO_COUNTS(Scope.ALL),
    @JsonProperty("TRUNCATED")
    TRUNCATED(Scope.ALL),
    @JsonProperty("WRONG_SIZE")
    WRONG_SIZE(Scope.ALL),
    @JsonProperty("CACHE_LOST")
    CACHE_LOST(Scope.ALL),
    @JsonProperty("UNEXPECTED_HIT")
    UNEXPECTED_HIT(Scope.ALL),
    @JsonProperty("HIDDEN_TOKENS")
    HIDDEN_TOKENS(Scope.ALL),
    @JsonProperty("TOO_FEW_TOKENS")
    TOO_FEW_TOKENS(Scope.DECODE),
    @JsonProperty("ONE_CHUNK")
    ONE_CHUNK(Scope.DECODE),
    @JsonProperty("TOO_FEW_CHUNKS")
    TOO_FEW_CHUNKS(Scope.DECODE),
    @JsonProperty("NO_PREFILL_TIME")
    NO_PREFILL_TIME(Scope.PREFILL),
    @JsonProperty("CLOCK_CONFLICT")
    CLOCK_CONFLICT(Scope.PREFILL),
    @JsonProperty("COUNT_CONFLICT")
    COUNT_CONFLICT(Scope.DECODE),
    @JsonProperty("PARTIAL_HIT")
    PARTIAL_HIT(Scope.PREFILL);

    private enum Scope {
        ALL,
        PREFILL,
        DECODE
    }

    private final Scope scope;

    Fault(Scope scope) {
        this.scope = scope;
    }

    public boolean invalidatesPrefill() {
        return scope != Scope.DECODE;
    }

    public boolean invalidatesDecode() {
        return scope != Scope.PREFILL;
    }

    public boolean invalidatesSample() {
        return scope == Scope.ALL;
    }
}
