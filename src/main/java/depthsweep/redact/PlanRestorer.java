package depthsweep.redact;

import static depthsweep.redact.Placeholders.INDEX_SEPARATOR;
import static depthsweep.redact.Placeholders.PLAN_VARIABLE_PREFIX;
import static depthsweep.redact.Placeholders.SERVER_FLAG_PREFIX;
import static java.util.Objects.requireNonNull;

import depthsweep.common.HomeDirectory;
import depthsweep.common.UserException;
import depthsweep.plan.Plan;
import depthsweep.plan.Variant;
import java.math.BigDecimal;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.DecimalNode;
import tools.jackson.databind.node.StringNode;

/** Fills in the placeholders of a stored plan, so that it can be resumed. */
public final class PlanRestorer {
    private static final Pattern SERVER_API_KEY =
            Pattern.compile("((%s)?--api-key|(%s)?(LLAMA|VLLM)_API_KEY)(\\Q%s\\E\\d+)?"
                    .formatted(SERVER_FLAG_PREFIX, PLAN_VARIABLE_PREFIX, INDEX_SEPARATOR));

    /** {@code variableName} is the environment variable that may supply it, or null if one cannot. */
    public record MissingSecret(
            String description,
            boolean isServerApiKey,
            @Nullable String variableName) {}

    private PlanRestorer() {}

    /** Calls {@code secretSource} once per distinct placeholder. */
    public static Plan restore(Plan storedPlan, Function<MissingSecret, String> secretSource) {
        Map<String, String> values = new HashMap<>();
        listMissingSecrets(storedPlan).forEach(secret -> values.put(secret.description(), secretSource.apply(secret)));
        Plan plan = new PlanStringMapper(text -> fillPlaceholders(text, values), PlanRestorer::toNode).map(storedPlan);
        // The stored names link later lines to their variant, so they keep their placeholders.
        Iterator<Variant> stored = storedPlan.variants().iterator();
        return plan.mapVariants(variant -> variant.withName(stored.next().name()));
    }

    static List<MissingSecret> listMissingSecrets(Plan storedPlan) {
        Set<String> descriptions = new LinkedHashSet<>();
        var collector = new PlanStringMapper(text -> {
            Placeholders.PATTERN.matcher(text).results().forEach(match -> descriptions.add(match.group(1)));
            return text;
        });
        Plan _ = collector.map(storedPlan);
        return descriptions.stream()
                .map(description -> parseDescription(description, descriptions))
                .toList();
    }

    private static MissingSecret parseDescription(String description, Set<String> allDescriptions) {
        // If there are several secrets, one that is only named like an API key may belong to another service.
        boolean isServerApiKey = SERVER_API_KEY.matcher(description).matches()
                || (allDescriptions.size() == 1 && description.matches("(?i).*api.?key.*"));
        // One variable cannot supply the different values that several variants had.
        boolean hasSeveralValues = allDescriptions.contains(description + INDEX_SEPARATOR + 2);
        return new MissingSecret(description, isServerApiKey, hasSeveralValues ? null : description);
    }

    private static String fillPlaceholders(String text, Map<String, String> values) {
        String otherHome = "<secret: " + Placeholders.OTHER_HOME;
        return Placeholders.PATTERN
                .matcher(text.replace(Placeholders.OWN_HOME, HomeDirectory.PATH).replace("~" + otherHome, otherHome))
                .replaceAll(match -> Matcher.quoteReplacement(requireNonNull(values.get(match.group(1)))));
    }

    private static JsonNode toNode(String storedText, String filledText) {
        Matcher placeholder = Placeholders.PATTERN.matcher(storedText);
        boolean isNumber = placeholder.matches() && placeholder.group(1).startsWith(Placeholders.NUMBER_PREFIX);
        try {
            return isNumber ? DecimalNode.valueOf(new BigDecimal(filledText)) : StringNode.valueOf(filledText);
        } catch (NumberFormatException e) {
            throw new UserException("The value for " + placeholder.group(1) + " is not a number. Enter it again.", e);
        }
    }
}
