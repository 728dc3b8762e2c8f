package depthsweep.samplelog.entry;

import com.fasterxml.jackson.annotation.JsonProperty;
import depthsweep.plan.Dialect;
import org.jspecify.annotations.Nullable;

/**
 * What a server reports about itself.
 *
 * @param model a name, never a path
 * @param contextSize tokens per slot
 * @param kvType null unless the server's API reports it
 * @param cachedCountFlag the server flag that would enable cached token counts
 */
public record ServerInfo(
        @JsonProperty("dialect") Dialect dialect,
        @JsonProperty("build") @Nullable String build,
        @JsonProperty("model") String model,
        @JsonProperty("context") @Nullable Integer contextSize,
        @JsonProperty("slots") @Nullable Integer slots,
        @JsonProperty("kvType") @Nullable String kvType,
        @JsonProperty("cachedCountFlag") @Nullable String cachedCountFlag) {

    public ServerInfo withContext(int newContextSize) {
        return new ServerInfo(dialect, build, model, newContextSize, slots, kvType, cachedCountFlag);
    }

    public ServerInfo withoutCachedCountFlag() {
        return new ServerInfo(dialect, build, model, contextSize, slots, kvType, null);
    }

    /** The dialect and the build. */
    public String describe() {
        return dialect.id() + (build == null ? "" : " " + build);
    }
}
