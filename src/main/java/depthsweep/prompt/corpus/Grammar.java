package depthsweep.prompt.corpus;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.io.IOUtils;

/** The rules in sentences.txt and words.txt, whose comments define the syntax. */
final class Grammar {
    private static final Pattern SYMBOL = Pattern.compile("\\{(\\^)?(a )?([a-z-]+)}|[^{]+");

    private sealed interface Symbol {}

    private record Literal(String text) implements Symbol {}

    private record RuleReference(List<Symbol[]> alternatives, boolean isCapitalized, boolean hasArticle)
            implements Symbol {}

    private final Map<String, List<Symbol[]>> rules = new HashMap<>();

    Grammar() {
        List<Symbol[]> rule = new ArrayList<>();
        String source = readResource("sentences.txt") + readResource("words.txt");
        for (String line : source.lines().toList()) {
            if (line.startsWith(" ")) {
                for (String alternative : line.split("\\|")) {
                    Matcher symbols = SYMBOL.matcher(alternative.strip());
                    rule.add(symbols.results().map(this::parseSymbol).toArray(Symbol[]::new));
                }
            } else if (line.endsWith(":") && !line.startsWith("#")) {
                rule = getRule(line.substring(0, line.length() - 1));
            }
        }
        rules.forEach((name, alternatives) -> {
            if (alternatives.isEmpty()) {
                throw new IllegalStateException("Undefined grammar rule: " + name);
            }
        });
    }

    private static String readResource(String name) {
        try {
            return IOUtils.toString(requireNonNull(Grammar.class.getResource(name)), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private List<Symbol[]> getRule(String name) {
        return rules.computeIfAbsent(name, _ -> new ArrayList<>());
    }

    private Symbol parseSymbol(MatchResult match) {
        return match.group(3) == null
                ? new Literal(match.group())
                : new RuleReference(getRule(match.group(3)), match.group(1) != null, match.group(2) != null);
    }

    /** Returns the entries, in order, of rules that have only literals. */
    List<String> listWords(String... ruleNames) {
        return Stream.of(ruleNames)
                .flatMap(name -> requireNonNull(rules.get(name)).stream())
                .map(symbols -> ((Literal) symbols[0]).text())
                .toList();
    }

    void expand(String rule, Random random, StringBuilder text) {
        expand(requireNonNull(rules.get(rule)), random, text);
    }

    private static void expand(List<Symbol[]> alternatives, Random random, StringBuilder text) {
        for (Symbol symbol : alternatives.get(random.nextInt(alternatives.size()))) {
            switch (symbol) {
                case Literal literal -> text.append(literal.text());
                case RuleReference reference -> {
                    int start = text.length();
                    expand(reference.alternatives(), random, text);
                    if (reference.hasArticle()) {
                        text.insert(start, "aeiou".indexOf(text.charAt(start)) < 0 ? "a " : "an ");
                    }
                    if (reference.isCapitalized()) {
                        text.setCharAt(start, Character.toUpperCase(text.charAt(start)));
                    }
                }
            }
        }
    }
}
