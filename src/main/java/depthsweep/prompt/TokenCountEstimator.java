package depthsweep.prompt;

import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** Converts token counts to lengths of one text, by linear interpolation between the server's earlier counts. */
public final class TokenCountEstimator {
    private static final int MAX_WORD_CHARS = 40;
    /** A count over fewer tokens is too short to extrapolate characters per token from. */
    private static final int MIN_SPAN_TOKENS = 64;

    private final NavigableMap<Integer, Integer> charsByTokens = new TreeMap<>();
    private final double initialCharsPerToken;

    /** {@code emptyPromptTokens} is the count without any of the text: BOS, template and suffix. */
    TokenCountEstimator(int emptyPromptTokens, double charsPerToken) {
        charsByTokens.put(emptyPromptTokens, 0);
        initialCharsPerToken = charsPerToken;
    }

    void recordCount(int charCount, int tokenCount) {
        if (charCount > 0 && tokenCount > charsByTokens.firstKey()) {
            charsByTokens.put(tokenCount, charCount);
        }
    }

    /** Returns true if a text more than 80 characters shorter had at least {@code tokenCount} tokens. */
    boolean isTruncated(int charCount, int tokenCount) {
        return charsByTokens.tailMap(tokenCount, true).values().stream()
                .anyMatch(otherCharCount -> otherCharCount + 2 * MAX_WORD_CHARS < charCount);
    }

    int getMaxTokenCount() {
        return charsByTokens.lastKey();
    }

    int estimateCharCount(int tokenCount) {
        Map.Entry<Integer, Integer> lowerEntry = charsByTokens.floorEntry(tokenCount);
        if (lowerEntry == null) {
            return 0;
        }
        Map.Entry<Integer, Integer> upperEntry = charsByTokens.higherEntry(tokenCount);
        int spanTokens = lowerEntry.getKey() - charsByTokens.firstKey();
        double charsPerToken = upperEntry != null
                ? (upperEntry.getValue() - lowerEntry.getValue()) / (double) (upperEntry.getKey() - lowerEntry.getKey())
                : spanTokens < MIN_SPAN_TOKENS ? initialCharsPerToken : lowerEntry.getValue() / (double) spanTokens;
        return (int) Math.round(lowerEntry.getValue() + (tokenCount - lowerEntry.getKey()) * charsPerToken);
    }

    /** A word boundary near {@code index}, in a text longer than {@code index + 2}. */
    static int findNearWordEnd(String text, int index) {
        return findWordEnd(text, index + 2);
    }

    /** The last word boundary at or before {@code index}; in text without spaces, a code point boundary. */
    public static int findWordEnd(String text, int index) {
        for (int end = index; end >= Math.max(0, index - MAX_WORD_CHARS); end--) {
            if (end == 0 || (text.charAt(end) == ' ' && text.charAt(end - 1) != ' ')) {
                return end;
            }
        }
        return Character.isLowSurrogate(text.charAt(index)) ? index - 1 : index;
    }
}
