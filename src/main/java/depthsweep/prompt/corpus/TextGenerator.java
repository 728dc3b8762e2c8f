package depthsweep.prompt.corpus;

import java.util.List;
import java.util.Random;
import org.apache.commons.lang3.StringUtils;

/** Generates unbounded English text from a seed, identically on every JVM, since {@link Random} is fully specified. */
final class TextGenerator {
    private static final Grammar GRAMMAR = new Grammar();

    /** First words. The lists are disjoint, so a passage never starts like a client's text. */
    private static final List<String> NAMES = GRAMMAR.listWords("given", "family", "town");

    private static final List<String> PLURALS = GRAMMAR.listWords("people", "things", "animals");

    private static final int CLIENT_SALT = 1;
    private static final int PASSAGE_SALT = 2;
    private static final int OPENING_SALT = 3;

    private final Random random;
    final String firstWord;
    private final StringBuilder text = new StringBuilder();

    private TextGenerator(Random random, String firstWord, String ruleName) {
        this.random = random;
        this.firstWord = firstWord;
        GRAMMAR.expand(ruleName, random, text.append(firstWord).append(' '));
    }

    static TextGenerator ofClient(long seed, int client) {
        return new TextGenerator(
                createRandom(seed, CLIENT_SALT, client), selectWord(NAMES, seed, client), "after-name");
    }

    static TextGenerator ofPassage(long seed, long key) {
        String firstWord = StringUtils.capitalize(selectWord(PLURALS, seed, key));
        return new TextGenerator(createRandom(seed, PASSAGE_SALT, key), firstWord, "after-plural");
    }

    /** Returns a paragraph break and an incomplete sentence, so that the model continues with new text. */
    static String generateOpening(long seed) {
        var text = new StringBuilder("\n\n");
        GRAMMAR.expand("opening", createRandom(seed, OPENING_SALT, 0), text);
        return text.toString();
    }

    /** Selects round-robin instead of randomly, so that adjacent keys never have the same first word. */
    private static String selectWord(List<String> words, long seed, long key) {
        return words.get(Math.floorMod(hashKey(seed) + key, words.size()));
    }

    private static Random createRandom(long seed, int salt, long key) {
        return new Random(hashKey(hashKey(hashKey(seed) + salt) + key));
    }

    /** SplitMix64's finalizer. {@link Random}'s first outputs are correlated for similar seeds. */
    static long hashKey(long value) {
        long z = (value ^ (value >>> 30)) * 0xbf58476d1ce4e5b9L;
        z = (z ^ (z >>> 27)) * 0x94d049bb133111ebL;
        return z ^ (z >>> 31);
    }

    /** Returns the first {@code charCount} characters. */
    String take(int charCount) {
        while (text.length() < charCount) {
            GRAMMAR.expand("sentence", random, text.append(random.nextInt(6) == 0 ? "\n\n" : " "));
        }
        return text.substring(0, charCount);
    }
}
