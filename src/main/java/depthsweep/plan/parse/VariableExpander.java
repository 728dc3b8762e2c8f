package depthsweep.plan.parse;

import depthsweep.common.SpellingSuggester;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Expands {@code ${name}} references. The environment is never read, so a plan cannot extract secrets from it. */
final class VariableExpander {
    /** A doubled dollar sign escapes a reference. */
    private static final Pattern REFERENCE = Pattern.compile("\\$(\\$?)\\{([^{}]*)}");

    private static final int MAX_EXPANDED_CHARS = 1 << 17;

    private final Map<String, OptionValue> values;
    private final Set<String> usedNames;
    private int expandedCharCount;

    /** The names that are expanded are added to {@code usedNames}. */
    VariableExpander(Map<String, OptionValue> values, Set<String> usedNames) {
        this.values = values;
        this.usedNames = usedNames;
    }

    /** A word that is one reference becomes all of its variable's words; within a word they are joined by spaces. */
    OptionValue expand(OptionValue option) {
        List<String> words = new ArrayList<>();
        for (String word : option.words()) {
            Matcher reference = REFERENCE.matcher(word);
            if (reference.matches() && reference.group(1).isEmpty()) {
                List<String> parts = resolveVariable(reference.group(2), option);
                parts.stream().filter(part -> !part.isEmpty()).forEach(words::add);
            } else {
                words.add(reference.replaceAll(match -> Matcher.quoteReplacement(
                        match.group(1).isEmpty()
                                ? String.join(" ", resolveVariable(match.group(2), option))
                                : match.group().substring(1))));
            }
        }
        return option.withWords(words).expandHome();
    }

    private List<String> resolveVariable(String name, OptionValue option) {
        OptionValue value = values.get(name);
        if (value == null) {
            throw option.createError(OptionValue.quote("${" + name + "}")
                    + " is not in vars or matrix, and a plan cannot read the environment."
                    + SpellingSuggester.formatSuggestion(name, values.keySet())
                    + " Define it there, or with --set NAME=VALUE.");
        }
        usedNames.add(name);
        value.words().forEach(word -> expandedCharCount += word.length() + 1);
        String problem = "its variables expand to over " + MAX_EXPANDED_CHARS + " characters. Shorten them.";
        option.require(expandedCharCount <= MAX_EXPANDED_CHARS, problem);
        return value.words();
    }
}
