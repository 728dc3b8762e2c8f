package depthsweep.plan;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.annotation.JsonTypeName;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.commons.lang3.Validate;
import org.jspecify.annotations.Nullable;

/** A variant's server: a URL or a command. */
@JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "kind")
public sealed interface ServerTarget {
    /** An already running server. {@code OPENAI_API_KEY} is sent only to a URL that was {@code onCommandLine}. */
    @JsonTypeName("running")
    record Running(
            @JsonProperty("baseUrl") String baseUrl,
            @JsonProperty("onCommandLine") boolean onCommandLine) implements ServerTarget {}

    /** A command that depthsweep starts, without a shell, and stops. */
    @JsonTypeName("launched")
    record Launched(
            @JsonProperty("command") List<String> command,
            @JsonProperty("environment") Map<String, String> environment,
            @JsonProperty("kv") @Nullable KvTypes kv)
            implements ServerTarget {
        public Launched {
            command = List.copyOf(command);
            Validate.noNullElements(environment.values());
            environment = Collections.unmodifiableMap(new LinkedHashMap<>(environment));
        }
    }
}
