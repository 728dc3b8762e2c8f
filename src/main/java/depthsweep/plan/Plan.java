package depthsweep.plan;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** {@code name} names the output directories; if null, it is derived from the model and the time. */
public record Plan(
        @JsonProperty("name") @Nullable String name,
        @JsonProperty("settings") Settings settings,
        @JsonProperty("variants") List<Variant> variants) {
    public Plan {
        variants = List.copyOf(variants);
    }

    public Plan withApiKey(String apiKey) {
        return mapVariants(variant -> variant.withAccess(variant.target(), apiKey));
    }

    public Plan mapVariants(UnaryOperator<Variant> mapper) {
        return new Plan(name, settings, variants.stream().map(mapper).toList());
    }
}
