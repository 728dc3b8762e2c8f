package depthsweep.plan;

import com.fasterxml.jackson.annotation.JsonProperty;

/** The cache types of keys and of values. Any name is accepted, so that fork-specific types work. */
public record KvTypes(
        @JsonProperty("k") String k, @JsonProperty("v") String v) {
    /** One name if both types are equal, else K/V. */
    @Override
    public String toString() {
        return k.equals(v) ? k : k + "/" + v;
    }
}
