package depthsweep.plan.parse;

import static depthsweep.plan.parse.OptionValue.quote;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import depthsweep.common.SpellingSuggester;
import depthsweep.plan.Settings;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.json.JsonMapper;

/** The structure of a YAML plan. {@link PlanBuilder} validates its values together with the flags. */
final class PlanFile {
    /**
     * One value of a matrix axis, or one named variant.
     *
     * @param label its part of the variant name
     * @param labelValues the values that {@code label} was derived from; empty if the user wrote the label
     */
    record Layer(String label, List<String> labelValues, OptionSet options) {
        Layer(String label, OptionSet options) {
            this(label, List.of(), options);
        }
    }

    final OptionSet topLevel = new OptionSet();
    final List<Layer> variants = new ArrayList<>();
    final Map<String, List<Layer>> matrix = new LinkedHashMap<>();

    /** An empty plan. */
    PlanFile() {}

    PlanFile(Path file) {
        YamlNode.read(file).requireMapping("a plan").forEach((rawKey, node) -> {
            switch (normalizeKey(rawKey)) {
                case "matrix" -> node.requireMapping("matrix").forEach(this::addAxis);
                case "variants" -> addVariants(node);
                default -> parseOption(topLevel, rawKey, node, true);
            }
        });
    }

    private static String normalizeKey(String key) {
        return key.toLowerCase(Locale.ROOT).replace('_', '-');
    }

    private static void parseOption(OptionSet options, String rawKey, YamlNode node, boolean isTopLevel) {
        String name = normalizeKey(rawKey);
        switch (name) {
            case "command" -> options.command = parseCommand(name, node);
            case "args" -> options.arguments.add(parseCommand(name, node));
            case "env" ->
                node.requireMapping(name).forEach((key, item) -> options.environment.put(key, parseScalar(key, item)));
            case "vars" ->
                node.requireMapping(name).forEach((key, item) -> options.setVariable(key, parseList(key, item)));
            default -> {
                OptionKey key = parseKey(rawKey, node, isTopLevel);
                node.require(!options.values.containsKey(key), name + " is given twice. Remove one.");
                options.set(key, parseValue(key, node));
            }
        }
    }

    private static OptionKey parseKey(String rawKey, YamlNode node, boolean isTopLevel) {
        List<String> validKeys = new ArrayList<>(List.of("command", "args", "env", "vars"));
        validKeys.addAll(isTopLevel ? List.of("matrix", "variants") : List.of());
        for (OptionKey key : OptionKey.values()) {
            if (key.getId().equals(normalizeKey(rawKey))) {
                boolean isAllowed = isTopLevel || OptionKey.SERVER_KEYS.contains(key);
                node.require(isAllowed, rawKey + " is the same for every variant. Move it to the top level.");
                return key;
            }
            validKeys.add(key.getId());
        }
        String hint = rawKey.length() > 40 ? "" : SpellingSuggester.formatSuggestion(normalizeKey(rawKey), validKeys);
        String keyList = " Valid keys: " + String.join(", ", validKeys) + ".";
        throw node.location().createError("unknown key " + quote(rawKey) + "." + (hint.isEmpty() ? keyList : hint));
    }

    /** Accepts a sequence of variants that each have a name, or a mapping by name. */
    private void addVariants(YamlNode node) {
        if (node instanceof YamlNode.Sequence sequence) {
            sequence.items().forEach(item -> addVariant(null, item));
        } else {
            node.requireMapping("variants").forEach(this::addVariant);
        }
        node.require(!variants.isEmpty(), "variants is empty. Add a variant, or remove the key.");
    }

    private void addVariant(@Nullable String key, YamlNode node) {
        String name = requireNonNullElse(key, "");
        var options = new OptionSet();
        boolean isEmpty =
                node instanceof YamlNode.Scalar(var _, var text, var value) && (value == null || text.isEmpty());
        Map<String, YamlNode> entries = key != null && isEmpty ? Map.of() : node.requireMapping("a variant");
        for (Map.Entry<String, YamlNode> entry : entries.entrySet()) {
            if (normalizeKey(entry.getKey()).equals("name")) {
                name = parseScalar("name", entry.getValue()).getText();
            } else {
                parseOption(options, entry.getKey(), entry.getValue(), false);
            }
        }
        node.require(!name.isBlank(), "this variant has no name. Add one, as in name: fast.");
        boolean isUnique = variants.stream().map(Layer::label).noneMatch(name::equalsIgnoreCase);
        node.require(isUnique, "two variants are named " + quote(name) + ". Rename one.");
        variants.add(new Layer(name, options));
        VariantExpander.checkVariantCount(variants.size());
    }

    private void addAxis(String axis, YamlNode node) {
        List<Layer> layers = new ArrayList<>();
        if (node instanceof YamlNode.Mapping(var _, var entries)) {
            entries.forEach((label, item) -> layers.add(new Layer(label, applyAxis(axis, parseList(axis, item)))));
        } else {
            List<YamlNode> items = node instanceof YamlNode.Sequence sequence ? sequence.items() : List.of(node);
            items.forEach(item -> layers.add(parseAxisValue(axis, parseList(axis, item))));
        }
        node.require(!layers.isEmpty(), "the axis " + quote(axis) + " has no values. Add one, or remove the axis.");
        matrix.put(axis, layers);
    }

    /** Derives the label from {@code value}. */
    static Layer parseAxisValue(String axis, OptionValue value) {
        List<String> words = value.words();
        if (axis.equals(OptionKey.KV.getId())) {
            return new Layer(String.join(" ", words), applyAxis(axis, value));
        }
        List<String> shortWords = words.stream().map(PlanFile::shortenValue).toList();
        String label = String.join(" ", shortWords);
        // A number or boolean alone is ambiguous in a legend.
        String prefix = label.matches("(?i)[\\d.,]*[km]?|true|false|on|off") ? stripAxisPrefix(axis) + "=" : "";
        List<String> labelValues =
                Stream.concat(words.stream(), shortWords.stream()).toList();
        return new Layer(prefix + label, labelValues, applyAxis(axis, value));
    }

    /** An axis sets a command flag, an environment variable, or a plan variable that may be the KV type. */
    private static OptionSet applyAxis(String axis, OptionValue value) {
        var options = new OptionSet();
        if (axis.startsWith("-")) {
            List<String> arguments = switch (String.join(" ", value.words())) {
                case "true" -> List.of(axis);
                case "false" -> List.of();
                default ->
                    Stream.concat(Stream.of(axis), value.words().stream()).toList();
            };
            options.arguments.add(value.withWords(arguments));
        } else if (axis.startsWith("env.")) {
            options.environment.put(stripAxisPrefix(axis), value);
        } else {
            options.setVariable(axis, value);
        }
        if (axis.equals(OptionKey.KV.getId())) {
            options.set(OptionKey.KV, value);
        }
        return options;
    }

    static String stripAxisPrefix(String axis) {
        return axis.replaceFirst("^(-+|env\\.)", "");
    }

    /** Removes directories and hosts, which a report must not show. */
    private static String shortenValue(String word) {
        return Settings.isUrl(word) ? "server" : word.replaceAll("(?s)^.*[/\\\\](?=.)|\\.gguf$", "");
    }

    private static OptionValue parseValue(OptionKey key, YamlNode node) {
        if (key.getArity() == OptionKey.Arity.REPEATED && node instanceof YamlNode.Mapping) {
            return createValue(
                    key.getId(), node, List.of(JsonMapper.shared().writeValueAsString(node.toPlainObject())));
        }
        return switch (key.getArity()) {
            case NONE, ONE -> parseScalar(key.getId(), node);
            case MANY, REPEATED -> parseList(key.getId(), node);
        };
    }

    /** Accepts one line to tokenize, or a sequence of words. */
    private static OptionValue parseCommand(String name, YamlNode node) {
        OptionValue command = parseList(name, node);
        return node instanceof YamlNode.Scalar ? command.withWords(command.splitCommand()) : command;
    }

    private static OptionValue parseList(String name, YamlNode node) {
        List<YamlNode> items = node instanceof YamlNode.Sequence sequence ? sequence.items() : List.of(node);
        return createValue(
                name, node, items.stream().map(item -> item.requireText(name)).toList());
    }

    private static OptionValue parseScalar(String name, YamlNode node) {
        return createValue(name, node, List.of(node.requireText(name)));
    }

    private static OptionValue createValue(String name, YamlNode node, List<String> words) {
        Path directory = requireNonNull(node.location().file().toAbsolutePath().getParent());
        return new OptionValue(words, node.location() + ", " + name, directory);
    }
}
