package depthsweep.redact;

import static depthsweep.redact.ValueAllowlist.isCredentialName;
import static depthsweep.redact.ValueAllowlist.isWordSequence;
import static java.util.Objects.requireNonNullElse;

import depthsweep.plan.Plan;
import depthsweep.plan.ServerTarget;
import depthsweep.plan.Settings;
import depthsweep.plan.Variant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.json.JsonMapper;

/**
 * Replaces each value of a plan that {@link ValueAllowlist} does not allow with a placeholder. It replaces by position,
 * so a short value never corrupts other text. Equal values get the same placeholder.
 */
public final class PlanRedactor {
    private static final String SERVER_COMMAND = "the server's command";
    private static final String PROGRAM_POSITION = "exec";

    /** A long word after one dash may be an option with its value attached, as in {@code -pPASSWORD}. */
    private static final Pattern FLAG =
            Pattern.compile("--[\\w.-]*|-(?:no-)?[A-Za-z]{1,6}|-[A-Za-z]\\d{1,3}|-X(?:m[sx]\\d+[kmgKMG]|X:[-+]\\w+)");

    private static final Pattern ASSIGNMENT = Pattern.compile("(?s)((?:-XX:)?[\\w.-]+)(=|: )(?!=)(.+)");
    private static final Pattern QUOTED = Pattern.compile("(?s)([\"'])(.*)\\1");
    private static final Pattern SHELL_SEPARATOR = Pattern.compile("[;&|()\\n]+");
    private static final Pattern SHELL_WORD =
            Pattern.compile("(?:%1$s|\"(?:%1$s|\\\\.|[^\"])*+\"|'(?:%1$s|[^'])*+'|[^\\s;&|()<>])++|%2$s"
                    .formatted(Placeholders.PATTERN, SHELL_SEPARATOR));

    private static final String HOST = "(?:[\\w.-]*+|\\[[\\p{XDigit}:.]++])(?::(?:\\d{1,5}|\\{port}|PORT))?(?=[/?#]|$)";

    /** The second alternative for user info matches a password with an unescaped slash or question mark. */
    private static final Pattern URL = Pattern.compile("(?<scheme>[A-Za-z][A-Za-z0-9+:]{0,30}://)"
            + "(?<userInfo>[^/?#]*@|(?!" + HOST + ").*@)?(?<host>" + HOST + ")(?<path>[^?#]*)(?<query>[?#].*)?");

    /** {@code name} is its variable, flag or field, or empty. {@code description} is unique within the plan. */
    record HiddenValue(String value, String name, String description) {}

    private final Map<String, String> inheritedEnvironment;
    private final Map<String, HiddenValue> hiddenValues = new LinkedHashMap<>();
    private final Set<String> descriptions = new HashSet<>();

    public PlanRedactor() {
        this(Map.of());
    }

    PlanRedactor(Map<String, String> inheritedEnvironment) {
        this.inheritedEnvironment = inheritedEnvironment;
    }

    /** Every value replaced so far, in order. */
    List<HiddenValue> getHiddenValues() {
        return List.copyOf(hiddenValues.values());
    }

    public Plan redactPlan(Plan plan) {
        List<Variant> variants = plan.mapVariants(this::redactVariant).variants();
        return new Plan(plan.name(), redactSettings(plan.settings()), variants);
    }

    private Settings redactSettings(Settings settings) {
        Settings.Sampling sampling = settings.sampling();
        Settings.CachePolicy cache = settings.cache();
        String corpus = settings.text().corpus();
        corpus = corpus != null && Settings.isUrl(corpus) ? redactValue("", corpus, "--corpus") : corpus;
        var text = new Settings.TextSource(corpus, settings.text().prompts());
        Map<String, Object> extraBody = redactFields("", sampling.extraBody());
        sampling = new Settings.Sampling(sampling.seed(), sampling.temperature(), extraBody);
        String command = cache.postRunCommand();
        command = command == null ? null : redactShellLine(command, "--post-run-cmd");
        cache = new Settings.CachePolicy(cache.noCache(), command, cache.snapshots());
        return new Settings(
                settings.grid(), sampling, text, cache, settings.execution(), settings.fidelity(), settings.baseline());
    }

    Variant redactVariant(Variant variant) {
        String apiKey = variant.apiKey() == null ? null : hideValue("--api-key", variant.apiKey(), "--api-key");
        ServerTarget target = switch (variant.target()) {
            case ServerTarget.Running running ->
                new ServerTarget.Running(redactValue("", running.baseUrl(), "--base-url"), running.onCommandLine());
            case ServerTarget.Launched(var command, var environment, var kv) ->
                new ServerTarget.Launched(redactCommand(command), redactEnvironment(environment), kv);
        };
        return variant.withAccess(target, apiKey);
    }

    public Map<String, String> redactEnvironment(Map<String, String> environment) {
        Map<String, String> redacted = new LinkedHashMap<>();
        environment.forEach((name, text) -> redacted.put(name, redactValue(name, text, describeVariable(name, text))));
        return redacted;
    }

    /** {@code resume} looks up a bare name in the environment, which is wrong where the plan overrides that variable. */
    private String describeVariable(String name, String value) {
        return value.equals(inheritedEnvironment.getOrDefault(name, value))
                ? name
                : Placeholders.PLAN_VARIABLE_PREFIX + name;
    }

    public List<String> redactCommand(List<String> command) {
        return redactWords(command, SERVER_COMMAND, false);
    }

    private String redactShellLine(String line, String origin) {
        List<String> words =
                SHELL_WORD.matcher(line).results().map(MatchResult::group).toList();
        Iterator<String> redacted = redactWords(words, origin, true).iterator();
        return SHELL_WORD.matcher(line).replaceAll(_ -> Matcher.quoteReplacement(redacted.next()));
    }

    private List<String> redactWords(List<String> words, String origin, boolean isShellLine) {
        // -a is llama-server's alias, and redis-cli's password.
        boolean isLlamaServer = words.stream().anyMatch(word -> word.matches("(?is).*(llama-server|\\.gguf).*"));
        List<String> redacted = new ArrayList<>();
        // The flag or word that the next word is the value of.
        String name = PROGRAM_POSITION;
        for (String word : words) {
            Matcher assignment = ASSIGNMENT.matcher(word);
            if (isShellLine && SHELL_SEPARATOR.matcher(word).matches()) {
                redacted.add(word);
                name = PROGRAM_POSITION;
            } else if (FLAG.matcher(word).matches() && isWordSequence(word)) {
                redacted.add(word);
                name = word.equals("-a") && isLlamaServer ? "--alias" : word;
            } else if (!isShellLine && redacted.isEmpty() && !assignment.matches()) {
                redacted.add(word);
                name = word;
            } else {
                String description = name.startsWith("-")
                        ? describeFlag(name, origin)
                        : "word " + (redacted.size() + 1) + " of " + origin;
                redacted.add(redactWord(name, word, description, origin));
                if (name.matches("-cp|-classpath")) {
                    name = PROGRAM_POSITION;
                } else if ((isShellLine || !name.equals("--api-key"))
                        && !(assignment.matches() && name.matches("exec|env|sudo"))) {
                    // vLLM takes several keys after one flag, and assignments precede a program.
                    name = word.matches("exec|env|sudo|nohup|time|serve|run|start|stop|restart") ? word : "";
                }
            }
        }
        return redacted;
    }

    private static String describeFlag(String flag, String origin) {
        return origin.equals(SERVER_COMMAND) ? Placeholders.SERVER_FLAG_PREFIX + flag : flag + " in " + origin;
    }

    private String redactWord(String name, String word, String description, String origin) {
        Matcher quoted = QUOTED.matcher(word);
        if (quoted.matches()) {
            return quoted.group(1) + redactWord(name, quoted.group(2), description, origin) + quoted.group(1);
        }
        if (name.matches("-[el]?c") && word.contains(" ")) {
            return redactShellLine(word, origin);
        }
        if (name.matches("-e|--env") && word.matches("[A-Z]+(_[A-Z]+)+")) {
            // A container inherits this variable, whose value is not in the command.
            return word;
        }
        Matcher assignment = ASSIGNMENT.matcher(word);
        if (!assignment.matches()
                || !isWordSequence(assignment.group(1))
                || isCredentialName(name)
                || name.matches("-otd?|--override-.*|--chat-template|--grammar")) {
            // After a switch, the word may be an option with an attached value, which name must not allowlist.
            boolean isOption = word.startsWith("-") && !isCredentialName(name);
            return redactValue(isOption ? "" : name, word, description);
        }
        String assigned = assignment.group(1);
        String value = assignment.group(3);
        String valueDescription =
                assigned.startsWith("-") ? describeFlag(assigned, origin) : describeVariable(assigned, value);
        return assigned + assignment.group(2) + redactWord(assigned, value, valueDescription, origin);
    }

    private Map<String, Object> redactFields(String parentPath, Map<?, ?> fields) {
        Map<String, Object> redacted = new LinkedHashMap<>();
        fields.forEach((key, value) -> {
            String field = String.valueOf(key);
            boolean isName = isWordSequence(field);
            String storedField = isName ? field : hideValue("", field, "a field name in --extra-body");
            redacted.put(storedField, redactJson(parentPath + (isName ? field : "*"), value));
        });
        return redacted;
    }

    private @Nullable Object redactJson(String path, @Nullable Object json) {
        String description = path + " in --extra-body";
        return switch (json) {
            case Map<?, ?> fields -> redactFields(path + ".", fields);
            case Collection<?> items ->
                items.stream().map(item -> redactJson(path, item)).toList();
            case String text -> redactValue(path, text, description);
            case Number number
            when !ValueAllowlist.isAllowed(path, number.toString())
                    && (!(number instanceof Double) || isCredentialName(path)) ->
                hideValue(path, number.toString(), Placeholders.NUMBER_PREFIX + description);
            case null, default -> json;
        };
    }

    private String redactValue(String name, String value, String description) {
        if (ValueAllowlist.isAllowed(name, value) || isAllowedJson(name, value) || isAlreadyRedacted(value)) {
            return value;
        }
        Matcher url = URL.matcher(value);
        boolean isUrl = url.matches() && !isCredentialName(name);
        return isUrl ? redactUrl(url) : hideValue(name, value, description);
    }

    /** Redaction is idempotent, because a stored command is redacted again when it is read. */
    private static boolean isAlreadyRedacted(String value) {
        Matcher placeholder = Placeholders.PATTERN.matcher(value);
        return placeholder.find()
                && ValueAllowlist.isAllowed("", placeholder.replaceAll("").replaceFirst("^(?i:bearer|basic) ", ""));
    }

    private static boolean isAllowedJson(String name, String value) {
        if (!value.startsWith("{") && !value.startsWith("[")) {
            return false;
        }
        try {
            var redactor = new PlanRedactor();
            Object _ = redactor.redactJson(name, JsonMapper.shared().readValue(value, Object.class));
            return redactor.hiddenValues.isEmpty();
        } catch (JacksonException _) {
            return false;
        }
    }

    private String redactUrl(Matcher url) {
        var redacted = new StringBuilder(url.group("scheme"));
        String userInfo = url.group("userInfo");
        if (userInfo != null) {
            redacted.append(hideValue("password", StringUtils.chop(userInfo), "the URL's user:password") + "@");
        }
        redacted.append(url.group("host"));
        // A webhook's key is a segment of its path.
        for (String segment : url.group("path").splitWithDelimiters("/", -1)) {
            boolean isAllowed = ValueAllowlist.isAllowed("", segment)
                    || (segment.matches("[\\w.:/%~+-]*") && isWordSequence(segment));
            redacted.append(isAllowed ? segment : hideValue("", segment, "a segment of the URL's path"));
        }
        String query = requireNonNullElse(url.group("query"), "");
        if (query.isEmpty() || Stream.of(query.substring(1).split("&")).allMatch(PlanRedactor::isAllowedParameter)) {
            return redacted + query;
        }
        return redacted + query.substring(0, 1) + hideValue("", query.substring(1), "the URL's query");
    }

    private static boolean isAllowedParameter(String parameter) {
        String[] parts = parameter.split("=", 2);
        return parts.length == 2 && isWordSequence(parts[0]) && ValueAllowlist.isAllowed(parts[0], parts[1]);
    }

    private String hideValue(String name, String value, String description) {
        if (Placeholders.PATTERN.matcher(value).matches()) {
            return value;
        }
        HiddenValue hidden = hiddenValues.computeIfAbsent(value, _ -> {
            String uniqueDescription = description;
            for (int suffix = 2; !descriptions.add(uniqueDescription); suffix++) {
                uniqueDescription = description + Placeholders.INDEX_SEPARATOR + suffix;
            }
            return new HiddenValue(value, name, uniqueDescription);
        });
        return Placeholders.format(hidden.description());
    }
}
