package depthsweep.plan;

import com.fasterxml.jackson.annotation.JsonProperty;
import org.jspecify.annotations.Nullable;

/**
 * One server configuration of a sweep.
 *
 * @param name unique within the plan; for {@code --kv} the requested type; empty for a single server without {@code
 *     --label}, whose series is named after its model
 * @param label the KV type that the user states, which is not verified
 * @param dialect set by {@code --server}; detected if null
 * @param model the model's name in reports, and in requests unless {@code servedModel} is set
 * @param contextSize the per-slot context size that the user states
 */
public record Variant(
        @JsonProperty("name") String name,
        @JsonProperty("target") ServerTarget target,
        @JsonProperty("label") @Nullable String label,
        @JsonProperty("dialect") @Nullable Dialect dialect,
        @JsonProperty("model") @Nullable String model,
        @JsonProperty("servedModel") @Nullable String servedModel,
        @JsonProperty("context") @Nullable Integer contextSize,
        @JsonProperty("apiKey") @Nullable String apiKey) {
    public Variant withName(String newName) {
        return new Variant(newName, target, label, dialect, model, servedModel, contextSize, apiKey);
    }

    public Variant withAccess(ServerTarget newTarget, @Nullable String newApiKey) {
        return new Variant(name, newTarget, label, dialect, model, servedModel, contextSize, newApiKey);
    }
}
