package depthsweep.redact;

import static depthsweep.redact.ValueAllowlist.isCredentialName;
import static depthsweep.redact.ValueAllowlist.isWordSequence;
import static java.nio.charset.StandardCharsets.UTF_8;

import depthsweep.plan.Plan;
import depthsweep.plan.ServerTarget;
import depthsweep.redact.PlanRedactor.HiddenValue;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.commons.text.StringEscapeUtils;

/** Lists the strings in which a server could echo a hidden value of the plan or of the inherited environment. */
final class SecretScanner {
    private SecretScanner() {}

    /** Longest first, since one may contain another. {@code planValues} were removed from {@code redactedPlan}. */
    static List<Secret> findSecrets(List<HiddenValue> planValues, Plan redactedPlan, Map<String, String> environment) {
        boolean launchesServer =
                redactedPlan.variants().stream().anyMatch(variant -> variant.target() instanceof ServerTarget.Launched);
        var redactor = new PlanRedactor();
        Map<String, String> _ = redactor.redactEnvironment(new TreeMap<>(environment));
        List<HiddenValue> values = new ArrayList<>(redactor.getHiddenValues());
        values.removeIf(inherited -> !launchesServer && isOrdinaryText(inherited.name(), inherited.value()));
        values.addAll(0, planValues);
        // A word that the stored plan shows anyway, such as a model's name, is not replaced elsewhere.
        List<String> publicTexts = redactedPlan.variants().stream()
                .map(VariantNames::joinPublicText)
                .distinct()
                .toList();
        List<Secret> secrets = new ArrayList<>();
        for (HiddenValue hidden : values) {
            listVariations(hidden).filter(text -> !text.isBlank()).distinct().forEach(text -> {
                boolean isPublic = isOrdinaryText(hidden.name(), text)
                        && publicTexts.stream().anyMatch(publicText -> publicText.contains(text));
                secrets.add(Secret.of(text, hidden, isPublic));
            });
        }
        secrets.sort(Comparator.comparingInt(secret -> -secret.text().length()));
        return secrets;
    }

    private static boolean isOrdinaryText(String name, String text) {
        return !isCredentialName(name) && isWordSequence(text);
    }

    /** The value, its encodings, and its parts: the items of a list, a header's token, a password, a PEM line. */
    private static Stream<String> listVariations(HiddenValue hidden) {
        String value = hidden.value().strip();
        String decoded = decodeUrl(value);
        boolean isCredential = isCredentialName(hidden.name());
        boolean isSentence = value.contains(" ") && !isCredential;
        Stream<String> parts = Stream.of(value, decoded)
                .flatMap(text -> Stream.concat(
                        Stream.of(text.substring(text.indexOf(':') + 1)),
                        Stream.of(text.split("[\\s\"'=,:;&@?\\[\\]{}]+"))))
                .filter(part -> isCredential || !ValueAllowlist.isAllowed("", part))
                .filter(part -> isCredential
                        ? !part.matches("(?i)bearer|basic")
                        : Secret.isDistinctive(part) && !(isSentence && isWordSequence(part)));
        String withoutOption = value.replaceFirst("^-[A-Za-z]", "");
        String base64 = decoded.contains(":") ? Base64.getEncoder().encodeToString(decoded.getBytes(UTF_8)) : "";
        String urlEncoded = URLEncoder.encode(value, UTF_8);
        String escaped = StringEscapeUtils.escapeJava(value);
        return Stream.concat(Stream.of(value, decoded, withoutOption, urlEncoded, escaped, base64), parts);
    }

    private static String decodeUrl(String text) {
        try {
            return URLDecoder.decode(text.replace("+", "%2B"), UTF_8);
        } catch (IllegalArgumentException _) {
            return text;
        }
    }
}
