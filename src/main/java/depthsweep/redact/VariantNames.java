package depthsweep.redact;

import depthsweep.plan.ServerTarget;
import depthsweep.plan.Variant;
import depthsweep.redact.PlanRedactor.HiddenValue;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Keeps hidden values out of variant names, which every output shows. */
public final class VariantNames {
    private VariantNames() {}

    /** Matches a word that is part of a hidden value or contains one, unless the variants show it anyway. */
    public static Predicate<String> createSecretFilter(List<Variant> variants) {
        var redactor = new PlanRedactor();
        List<String> publicTexts = variants.stream()
                .map(redactor::redactVariant)
                .map(VariantNames::joinPublicText)
                .toList();
        List<String> values =
                redactor.getHiddenValues().stream().map(HiddenValue::value).toList();
        return word -> !ValueAllowlist.isBooleanOrDummy(word)
                && values.stream().anyMatch(value -> value.contains(word) || word.contains(value))
                && publicTexts.stream().noneMatch(text -> text.contains(word));
    }

    /** The strings of a redacted {@code variant} other than its name, its label and placeholders, for searching. */
    static String joinPublicText(Variant variant) {
        List<String> texts = new ArrayList<>();
        switch (variant.target()) {
            case ServerTarget.Running running -> texts.add(running.baseUrl());
            case ServerTarget.Launched(var command, var environment, var kv) -> {
                texts.addAll(command);
                texts.addAll(environment.values());
                texts.add(Objects.toString(kv, ""));
            }
        }
        Stream.of(variant.model(), variant.servedModel())
                .filter(Objects::nonNull)
                .forEach(texts::add);
        return Placeholders.PATTERN.matcher(String.join("\n", texts)).replaceAll("\n");
    }

    /**
     * The name of a redacted {@code variant}, with a placeholder for each word that is a credential or a generated
     * key. A plain word stays, since a name may equal a setting's value.
     */
    static String redact(Variant variant, List<HiddenValue> hiddenValues) {
        return Stream.of(variant.name().split(" ", -1))
                .map(word -> hiddenValues.stream()
                        .filter(hidden -> isCopyOf(word, hidden))
                        .findFirst()
                        .filter(_ -> !joinPublicText(variant).contains(word))
                        .map(hidden -> Placeholders.format(hidden.description()))
                        .orElse(word))
                .collect(Collectors.joining(" "));
    }

    /** A matrix axis names a variant by the text after the value's last slash, and a number by {@code axis=number}. */
    private static boolean isCopyOf(String word, HiddenValue hidden) {
        String value = hidden.value();
        if (ValueAllowlist.isWordSequence(value)) {
            return (word.equals(value) || word.endsWith("=" + value) || word.contains(value + "@"))
                    && (ValueAllowlist.isCredentialName(hidden.name()) || !value.matches("[A-Za-z]+"));
        }
        return word.contains(value) || value.endsWith("/" + word) || value.endsWith(" " + word);
    }
}
