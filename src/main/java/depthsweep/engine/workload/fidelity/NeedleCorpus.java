package depthsweep.engine.workload.fidelity;

import depthsweep.prompt.corpus.Corpus;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;

/** The first client's text with facts (needles) inserted for the recall probe. It depends only on the settings. */
public final class NeedleCorpus {
    /** The gap between facts grows with the offset: a short prefix has enough, and a long one is mostly prose. */
    private static final int MIN_GAP_CHARS = 400;

    private static final int GAP_DIVISOR = 24;
    private static final int MAX_SENTENCE_CHARS = 240;
    /** The two lists have coprime lengths (23 and 19), so cycling through both gives 437 distinct names. */
    private static final List<String> ADJECTIVES =
            List.of(("amber bronze crimson dappled ebony frosted golden hazel indigo jade khaki lilac"
                            + " maroon navy olive pearl russet silver tawny umber violet woolly yellow")
                    .split(" "));

    private static final List<String> ANIMALS =
            List.of(("badger camel dolphin eagle ferret gecko heron ibis jackal koala lemur moose newt"
                            + " otter panda raven salmon tiger walrus")
                    .split(" "));

    /** One fact. {@code endOffset} is the text offset after its final period. */
    record Fact(String owner, String code, int endOffset) {
        String formatOpening() {
            return "The passcode of the " + owner + " is";
        }

        String formatSentence() {
            return " " + formatOpening() + " " + code + ".";
        }
    }

    private final Corpus corpus;
    private final Random codeGenerator;
    private final StringBuilder text = new StringBuilder();
    private final List<Fact> insertedFacts = new ArrayList<>();
    private final List<Fact> standaloneFacts;
    private int factCount;
    private int corpusOffset;

    public NeedleCorpus(Corpus corpus, long seed) {
        this.corpus = corpus;
        codeGenerator = new Random(seed);
        standaloneFacts = Stream.generate(() -> createNextFact(0))
                .limit(RecallProbe.FACT_COUNT)
                .toList();
    }

    /** Returns exactly {@code charCount} leading characters. */
    public String getText(int charCount) {
        while (text.length() < charCount) {
            appendTextAndFact();
        }
        return text.substring(0, charCount);
    }

    /** Returns the facts that end within {@code charCount} characters, which must have been generated. */
    List<Fact> getFactsWithin(int charCount) {
        return insertedFacts.stream()
                .takeWhile(fact -> fact.endOffset() <= charCount)
                .toList();
    }

    /** Returns facts that do not occur in the text, for prefixes that contain too few. */
    List<Fact> getStandaloneFacts() {
        return standaloneFacts;
    }

    private void appendTextAndFact() {
        int minOffset = corpusOffset + Math.max(MIN_GAP_CHARS, corpusOffset / GAP_DIVISOR);
        String corpusText = corpus.getPrefix(0, minOffset + MAX_SENTENCE_CHARS);
        int sentenceEnd = corpusText.indexOf(". ", minOffset);
        int insertionOffset =
                sentenceEnd >= 0 ? sentenceEnd + 1 : Math.max(minOffset, corpusText.indexOf(' ', minOffset));
        insertionOffset += Character.isLowSurrogate(corpusText.charAt(insertionOffset)) ? 1 : 0;
        text.append(corpusText, corpusOffset, insertionOffset);
        corpusOffset = insertionOffset;
        insertedFacts.add(createNextFact(text.length()));
        text.append(insertedFacts.getLast().formatSentence());
    }

    private Fact createNextFact(int startOffset) {
        var fact = new Fact(
                ADJECTIVES.get(factCount % ADJECTIVES.size()) + " " + ANIMALS.get(factCount % ANIMALS.size()),
                Integer.toString(100_000 + codeGenerator.nextInt(900_000)),
                startOffset);
        factCount++;
        return new Fact(
                fact.owner(), fact.code(), startOffset + fact.formatSentence().length());
    }
}
