package depthsweep.plan.parse;

import static depthsweep.plan.parse.OptionValue.quote;
import static depthsweep.plan.parse.PlanFile.parseAxisValue;
import static java.util.Objects.requireNonNullElse;
import static java.util.Objects.requireNonNullElseGet;

import depthsweep.common.DisplayText;
import depthsweep.common.SpellingSuggester;
import depthsweep.common.UserException;
import depthsweep.plan.Dialect;
import depthsweep.plan.KvTypes;
import depthsweep.plan.ServerTarget;
import depthsweep.plan.Variant;
import depthsweep.plan.parse.PlanFile.Layer;
import depthsweep.redact.VariantNames;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Expands the product of a plan's named variants, its matrix and its KV types into variants. */
final class VariantExpander {
    private static final int MAX_VARIANTS = 256;
    private static final int MAX_NAME_LENGTH = 120;
    private static final Pattern KV_TYPES = Pattern.compile("(\\w[\\w.+-]{0,31})(?:/(\\w[\\w.+-]{0,31}))?");

    private final PlanFile file;
    private final OptionSet flags;
    private final OptionSet overrides;
    private final Map<String, List<Layer>> matrix;
    private final Set<String> usedVariables = new HashSet<>();
    private final Set<String> names = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    private final List<Variant> variants = new ArrayList<>();

    private VariantExpander(PlanFile file, OptionSet flags) {
        this.file = file;
        this.flags = flags;
        overrides = new OptionSet().mergeWith(flags);
        matrix = new LinkedHashMap<>(file.matrix);
        flags.variables.forEach((name, option) -> {
            if (matrix.containsKey(name)) {
                List<Layer> layers = new ArrayList<>();
                option.words().forEach(word -> layers.add(parseAxisValue(name, option.withWords(List.of(word)))));
                matrix.put(name, layers);
                overrides.variables.remove(name);
            }
        });
        if (flags.values.containsKey(OptionKey.KV)) {
            matrix.remove(OptionKey.KV.getId());
        }
    }

    static List<Variant> expand(PlanFile file, OptionSet flags) {
        if (flags.hasServer() && file.variants.stream().map(Layer::options).anyMatch(OptionSet::hasServer)) {
            throw new UserException(
                    "The plan's variants specify their own servers, so --base-url or a command would make them identical. Omit it, or change the plan.");
        }
        // Only complete commands show which axis values are secret, so a first pass hides all labels.
        List<Variant> unlabeled = new VariantExpander(file, flags).buildVariants(_ -> true);
        return new VariantExpander(file, flags).buildVariants(VariantNames.createSecretFilter(unlabeled));
    }

    private List<Variant> buildVariants(Predicate<String> isSecret) {
        List<Layer> combinations = file.variants.isEmpty() ? List.of(new Layer("", new OptionSet())) : file.variants;
        for (Map.Entry<String, List<Layer>> axis : matrix.entrySet()) {
            checkVariantCount((long) combinations.size() * axis.getValue().size());
            combinations = computeProduct(combinations, axis.getKey(), axis.getValue(), isSecret);
        }
        for (Layer combination : combinations) {
            OptionSet options = file.topLevel.mergeWith(combination.options()).mergeWith(overrides);
            addVariants(combination.label(), options);
        }
        matrix.forEach((_, layers) -> rejectUnusedVariables(layers.getFirst().options()));
        rejectUnusedVariables(overrides);
        return variants;
    }

    static void checkVariantCount(long count) {
        if (count > MAX_VARIANTS) {
            throw new UserException("The plan exceeds the limit of " + MAX_VARIANTS + " variants. Split it.");
        }
    }

    /** An unused variable would produce identical variants under different names. */
    private void rejectUnusedVariables(OptionSet options) {
        options.variables.forEach((name, option) -> {
            if (!usedVariables.contains(name) && !options.values.containsKey(OptionKey.KV)) {
                throw option.createError("nothing in the plan uses " + quote("${" + name + "}") + "."
                        + SpellingSuggester.formatSuggestion(name, usedVariables) + " Use it, or remove it.");
            }
        });
    }

    /** A label that would contain a secret is replaced with the axis and the position, as in {@code TOKEN#2}. */
    private static List<Layer> computeProduct(
            List<Layer> combinations, String axis, List<Layer> layers, Predicate<String> isSecret) {
        List<Layer> product = new ArrayList<>();
        for (Layer left : combinations) {
            for (int index = 0; index < layers.size(); index++) {
                Layer right = layers.get(index);
                boolean isHidden = right.labelValues().stream().anyMatch(isSecret);
                String label = isHidden ? PlanFile.stripAxisPrefix(axis) + "#" + (index + 1) : right.label();
                OptionSet options = left.options().mergeWith(right.options());
                product.add(new Layer(joinLabels(left.label(), layers.size() > 1 ? label : ""), options));
            }
        }
        return product;
    }

    private static String joinLabels(String left, String right) {
        return (left + " " + right).strip();
    }

    /** Adds one variant per KV type. */
    private void addVariants(String name, OptionSet options) {
        var variables = new VariableExpander(options.variables, usedVariables);
        options.values.replaceAll((key, option) -> {
            // The shell has already expanded command-line values.
            boolean isVerbatim = !OptionKey.SERVER_KEYS.contains(key) || option.equals(flags.values.get(key));
            return isVerbatim ? option : variables.expand(option);
        });
        String label = requireNonNullElse(options.parse(OptionKey.LABEL, OptionValue::getDisplayName), "");
        if (options.command == null) {
            addVariant(name.isEmpty() ? label : name, parseRunningTarget(options), options);
            return;
        }
        List<String> command = expandCommand(options.command, options, variables);
        Map<String, String> environment = new LinkedHashMap<>();
        options.environment.forEach((variable, option) -> {
            option.require(variable.matches("[\\w.]+"), "invalid variable name. Example: CUDA_VISIBLE_DEVICES: 0.");
            environment.put(variable, String.join(" ", variables.expand(option).words()));
        });
        OptionValue kv = options.values.get(OptionKey.KV);
        if (kv == null) {
            addVariant(name.isEmpty() ? label : name, new ServerTarget.Launched(command, environment, null), options);
            return;
        }
        List<String> types = kv.splitItems();
        boolean isKvAxis = matrix.getOrDefault(OptionKey.KV.getId(), List.of()).size() > 1;
        boolean isKvInName = types.size() > 1 || (name.isEmpty() && !isKvAxis);
        for (String type : types) {
            KvTypes kvTypes = parseKvTypes(type, kv);
            var target = new ServerTarget.Launched(command, environment, kvTypes);
            addVariant(joinLabels(name, isKvInName ? kvTypes.toString() : ""), target, options);
        }
    }

    private List<String> expandCommand(OptionValue command, OptionSet options, VariableExpander variables) {
        OptionValue url = options.values.get(OptionKey.BASE_URL);
        if (url != null) {
            throw url.createError("a server has either a URL or a command. Set only one of them.");
        }
        boolean isVerbatim = command.equals(flags.command) && options.variables.isEmpty();
        List<String> words = new ArrayList<>((isVerbatim ? command.expandHome() : variables.expand(command)).words());
        String program = words.isEmpty() ? "" : words.getFirst();
        boolean hasProgram = !program.isBlank() && !program.startsWith("-");
        command.require(hasProgram, "the server's program is missing. Example: llama-server -m model.gguf.");
        options.arguments.forEach(
                option -> words.addAll(variables.expand(option).words()));
        return words;
    }

    private ServerTarget parseRunningTarget(OptionSet options) {
        List<OptionValue> commandOptions = new ArrayList<>(options.arguments);
        commandOptions.addAll(options.environment.values());
        if (options.values.containsKey(OptionKey.KV) || !commandOptions.isEmpty()) {
            OptionValue option = requireNonNullElseGet(options.values.get(OptionKey.KV), commandOptions::getFirst);
            throw option.createError(
                    "this option needs a server command, as in --kv f16 q8_0 -- llama-server -m model.gguf. For a running server, state its KV type with --label.");
        }
        OptionValue url = options.getOrDefault(OptionKey.BASE_URL, OptionValue.DEFAULT_BASE_URL);
        return new ServerTarget.Running(url.parseBaseUrl(), flags.values.containsKey(OptionKey.BASE_URL));
    }

    private static KvTypes parseKvTypes(String text, OptionValue option) {
        Matcher types = KV_TYPES.matcher(text);
        option.require(types.matches(), quote(text) + " is not a KV type. Use TYPE or K/V, as in q8_0 or q8_0/q4_0.");
        return new KvTypes(types.group(1), requireNonNullElse(types.group(2), types.group(1)));
    }

    private void addVariant(String rawName, ServerTarget target, OptionSet options) {
        String name = DisplayText.sanitizeName(rawName);
        checkVariantCount(variants.size() + 1L);
        if (name.length() > MAX_NAME_LENGTH || name.matches("(?s).*(\\\\|\\.\\.).*|/.*")) {
            throw new UserException(
                    quote(name) + " cannot name a variant. Use up to " + MAX_NAME_LENGTH + " characters, and no path.");
        }
        // Duplicate variants are allowed, since they measure the noise.
        String uniqueName = name;
        for (int suffix = 2; !names.add(uniqueName); suffix++) {
            uniqueName = name + "-" + suffix;
        }
        variants.add(new Variant(
                uniqueName,
                target,
                options.parse(OptionKey.LABEL, OptionValue::getDisplayName),
                options.parse(OptionKey.SERVER, option -> option.parseChoice(Dialect.values(), Dialect::id)),
                options.parse(OptionKey.MODEL, OptionValue::getText),
                options.parse(OptionKey.SERVED_MODEL_NAME, OptionValue::getText),
                options.parse(OptionKey.CONTEXT, option -> option.parseInteger(1, 2 * SizeParser.MAX_TOKENS)),
                parseApiKey(options.getOrDefault(OptionKey.API_KEY, ""))));
    }

    /** EMPTY is llama-benchy's value for no key, and an unset shell variable expands to an empty string. */
    private static @Nullable String parseApiKey(OptionValue option) {
        String key = option.words().isEmpty() ? "" : option.words().getLast().strip();
        option.require(key.matches("[ -~]*"), "the key has a character that is not printable ASCII. Copy it again.");
        return key.isEmpty() || key.equals("EMPTY") ? null : key;
    }
}
