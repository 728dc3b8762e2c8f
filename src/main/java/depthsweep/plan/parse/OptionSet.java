package depthsweep.plan.parse;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The unvalidated options from one source: the command line, the top level of a plan file, or one of its variants. */
public final class OptionSet {
    final Map<OptionKey, OptionValue> values = new EnumMap<>(OptionKey.class);
    final Map<String, OptionValue> environment = new LinkedHashMap<>();

    /** The words that each {@code ${name}} expands to. */
    final Map<String, OptionValue> variables = new LinkedHashMap<>();

    /** Appended to the command. */
    final List<OptionValue> arguments = new ArrayList<>();

    @Nullable
    OptionValue command;

    public void set(OptionKey key, OptionValue value) {
        values.put(key, value);
    }

    public void setCommand(OptionValue words) {
        command = words;
    }

    public void setVariable(String name, OptionValue value) {
        variables.put(name, value);
    }

    OptionValue getOrDefault(OptionKey key, String defaultText) {
        return values.getOrDefault(key, new OptionValue(List.of(defaultText), "--" + key.getId(), Path.of("")));
    }

    /** Null if the option is not set. */
    <T> @Nullable T parse(OptionKey key, Function<OptionValue, T> parser) {
        OptionValue value = values.get(key);
        return value == null ? null : parser.apply(value);
    }

    boolean isEnabled(OptionKey key) {
        return getOrDefault(key, "false").parseBoolean();
    }

    boolean hasServer() {
        return command != null || values.containsKey(OptionKey.BASE_URL);
    }

    /** Returns a new set, in which {@code overrides} takes precedence. */
    OptionSet mergeWith(OptionSet overrides) {
        var merged = new OptionSet();
        for (OptionSet layer : List.of(this, overrides)) {
            if (layer.hasServer()) {
                merged.values.remove(OptionKey.BASE_URL);
                merged.command = layer.command;
            }
            if (layer.command == null && layer.hasServer()) {
                // A command's options do not apply to the running server that replaces it.
                merged.values.remove(OptionKey.KV);
                merged.arguments.clear();
                merged.environment.clear();
            }
            merged.values.putAll(layer.values);
            merged.environment.putAll(layer.environment);
            merged.variables.putAll(layer.variables);
            merged.arguments.addAll(layer.arguments);
        }
        return merged;
    }
}
