package depthsweep.samplelog.entry;

import com.fasterxml.jackson.annotation.JsonProperty;
import depthsweep.plan.Dialect;
import depthsweep.plan.Settings;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The sampling parameters of timed requests, in the fields that the server reads. Null where none was sent. */
public record SentSampling(
        @JsonProperty("temperature") @Nullable Double temperature,
        @JsonProperty("seed") @Nullable Long seed) {

    /** Format 1 did not store them. Its generic OpenAI dialects omitted the seed if the server rejected it. */
    public static SentSampling inferFormat1(Dialect dialect, Settings.Sampling sampling) {
        Map<Object, Object> fields =
                new HashMap<>(Map.of("temperature", sampling.temperature(), "seed", sampling.seed()));
        fields.putAll(sampling.extraBody());
        Object nestedValue = switch (dialect) {
            case OLLAMA -> fields.get("options");
            case SGLANG -> fields.get("sampling_params");
            default -> null;
        };
        Map<?, ?> nested = nestedValue instanceof Map<?, ?> object ? object : Map.of();
        Object temperature = nested.containsKey("temperature") ? nested.get("temperature") : fields.get("temperature");
        Object seed = switch (dialect) {
            case OLLAMA -> nested.containsKey("seed") ? nested.get("seed") : (Object) sampling.seed();
            case SGLANG -> nested.get("sampling_seed");
            case LLAMA_SERVER, IK_LLAMA, VLLM -> fields.get("seed");
            case MLX, LM_STUDIO, OPENAI, OPENAI_CHAT -> sampling.extraBody().get("seed");
        };
        return new SentSampling(
                temperature instanceof Number number ? number.doubleValue() : null,
                seed instanceof Number number ? number.longValue() : null);
    }
}
