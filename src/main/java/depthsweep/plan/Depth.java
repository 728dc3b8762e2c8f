package depthsweep.plan;

import com.fasterxml.jackson.annotation.JsonProperty;

/**
 * The number of cached prefix tokens before a probe.
 *
 * @param inRange whether it is from a range, in which case exceeding the context size skips it instead of being an
 *     error
 */
public record Depth(
        @JsonProperty("tokens") int tokens,
        @JsonProperty("inRange") boolean inRange) {}
