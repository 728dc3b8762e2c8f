package depthsweep.samplelog.entry;

import com.fasterxml.jackson.annotation.JsonProperty;
import org.apache.commons.lang3.Validate;
import org.jspecify.annotations.Nullable;

/**
 * A request's token counts, as the server reported them.
 *
 * @param cached tokens served from the cache, if the response or the server's counters report it
 * @param processed tokens that the prefill computed: {@code prompt} less the reported or inferred cache hit
 * @param drafted speculative tokens proposed, of which {@code accepted} were accepted
 */
public record TokenCounts(
        @JsonProperty("prompt") @Nullable Integer prompt,
        @JsonProperty("cached") @Nullable Integer cached,
        @JsonProperty("processed") @Nullable Integer processed,
        @JsonProperty("generated") @Nullable Integer generated,
        @JsonProperty("drafted") @Nullable Integer drafted,
        @JsonProperty("accepted") @Nullable Integer accepted) {

    public TokenCounts {
        Validate.isTrue(prompt == null || prompt >= 0, "prompt is negative");
    }
}
