package depthsweep.plan.parse;

import static depthsweep.plan.parse.OptionValue.quote;

import depthsweep.common.NumberFormats;
import depthsweep.plan.Depth;
import depthsweep.plan.LatencyMode;
import depthsweep.plan.Plan;
import depthsweep.plan.Settings;
import depthsweep.plan.Variant;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Validates the flags and a plan file, and builds a {@link Plan} from them. */
public final class PlanBuilder {
    public static final int MAX_RUNS = 10_000;
    private static final int MAX_CLIENTS = 256;
    private static final int MAX_GENERATED_TOKENS = NumberFormats.K * NumberFormats.K;

    /** Valid on every OS: Windows also rejects device names and a trailing dot. */
    private static final Pattern DIRECTORY_NAME = Pattern.compile(
            "(?i)(?!(con|prn|aux|nul|com\\d|lpt\\d)(\\.|$))[\\p{L}\\p{N}_][\\p{L}\\p{M}\\p{N}_ .,+=@()-]{0,99}(?<!\\.)");

    /** Request fields that the sweep sets. Overriding one would mislabel the results. */
    private static final String RESERVED_FIELDS =
            "prompt|messages|input_ids|stream|n|n_predict|max_tokens|max_completion_tokens|max_new_tokens";

    private PlanBuilder() {}

    /** The flags override the file. */
    public static Plan build(OptionSet flags, @Nullable Path planFile) {
        PlanFile file = planFile == null ? new PlanFile() : new PlanFile(planFile);
        OptionSet options = file.topLevel.mergeWith(flags);
        Settings settings = buildSettings(options, parseExtraBody(file.topLevel, flags));
        List<Variant> variants = VariantExpander.expand(file, flags);
        List<String> names = variants.stream().map(Variant::name).toList();
        OptionValue baseline = options.values.get(OptionKey.BASELINE);
        if (baseline != null && !names.contains(baseline.getDisplayName())) {
            String hint = names.size() > 1 ? "Choose from " + String.join(", ", names) : "Omit it for a single variant";
            throw baseline.createError(quote(baseline.getText()) + " is not a variant of this sweep. " + hint + ".");
        }
        OptionValue snapshots = options.values.get(OptionKey.SNAPSHOTS);
        if (snapshots != null && settings.cache().noCache()) {
            throw snapshots.createError("--no-cache and --post-run-cmd leave no cache to restore. Omit them or this.");
        }
        return new Plan(options.parse(OptionKey.NAME, PlanBuilder::parseName), settings, variants);
    }

    private static Settings buildSettings(OptionSet options, Map<String, Object> extraBody) {
        var grid = new Settings.Grid(
                SizeParser.parseList(options.getOrDefault(OptionKey.DEPTH, "0-256K+4K"), 0, SizeParser.MAX_TOKENS),
                parseSizes(options.getOrDefault(OptionKey.PP, "2048"), SizeParser.MAX_TOKENS),
                parseSizes(options.getOrDefault(OptionKey.TG, "32"), MAX_GENERATED_TOKENS),
                parseSizes(options.getOrDefault(OptionKey.CONCURRENCY, "1"), MAX_CLIENTS),
                options.getOrDefault(OptionKey.RUNS, "3").parseInteger(1, MAX_RUNS),
                options.isEnabled(OptionKey.ENABLE_PREFIX_CACHING));
        int seed = options.getOrDefault(OptionKey.SEED, "42").parseInteger(0, Integer.MAX_VALUE);
        double temperature = options.getOrDefault(OptionKey.TEMPERATURE, "0.7").parseDecimal(10);
        var sampling = new Settings.Sampling(seed, temperature, extraBody);
        String corpus = options.parse(
                OptionKey.CORPUS, value -> Settings.isUrl(value.getText()) ? value.getText() : value.resolvePath());
        var text = new Settings.TextSource(corpus, options.parse(OptionKey.PROMPTS, OptionValue::resolvePath));
        String postRunCommand = options.parse(OptionKey.POST_RUN_CMD, OptionValue::getText);
        boolean noCache = options.isEnabled(OptionKey.NO_CACHE) || postRunCommand != null;
        var cache = new Settings.CachePolicy(
                noCache, postRunCommand, options.parse(OptionKey.SNAPSHOTS, OptionValue::resolvePath));
        var execution = new Settings.Execution(
                options.getOrDefault(OptionKey.LATENCY_MODE, "api")
                        .parseChoice(LatencyMode.values(), LatencyMode::getId),
                !options.isEnabled(OptionKey.NO_WARMUP),
                options.parse(OptionKey.TIMEOUT, PlanBuilder::parseTimeout),
                options.getOrDefault(OptionKey.COOL_DOWN, "0").parseSeconds(),
                options.isEnabled(OptionKey.EXIT_ON_FIRST_FAIL));
        String baseline = options.parse(OptionKey.BASELINE, OptionValue::getDisplayName);
        return new Settings(grid, sampling, text, cache, execution, options.isEnabled(OptionKey.FIDELITY), baseline);
    }

    private static List<Integer> parseSizes(OptionValue option, int max) {
        return SizeParser.parseList(option, 1, max).stream().map(Depth::tokens).toList();
    }

    private static double parseTimeout(OptionValue option) {
        option.require(option.parseSeconds() > 0, "every request would time out after 0 s. Set a positive timeout.");
        return option.parseSeconds();
    }

    /** Unlike other options, the fields of later {@code sources} are added to those of earlier ones. */
    private static Map<String, Object> parseExtraBody(OptionSet... sources) {
        Map<String, Object> fields = new LinkedHashMap<>();
        for (OptionSet source : sources) {
            OptionValue option = source.getOrDefault(OptionKey.EXTRA_BODY, "");
            fields.putAll(JsonFieldParser.parse(option.words(), option.origin()));
            for (String field : fields.keySet()) {
                option.require(!field.matches(RESERVED_FIELDS), field + " is set by the sweep. Remove it.");
            }
        }
        return fields;
    }

    private static String parseName(OptionValue option) {
        String name = option.getText();
        String hint = "Use up to 100 letters, digits, dots, dashes and underscores, or pass a path to --out.";
        option.require(DIRECTORY_NAME.matcher(name).matches(), quote(name) + " cannot name a directory. " + hint);
        return name;
    }
}
