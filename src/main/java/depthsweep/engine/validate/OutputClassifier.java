package depthsweep.engine.validate;

import depthsweep.samplelog.entry.OutputStats;

/** Classifies generated text as normal, empty, invalid or repetitive. */
final class OutputClassifier {
    private static final int TAIL_CHARS = 4000;
    private static final int MIN_TOKEN_COUNT = 8;
    private static final double MAX_INVALID_CHAR_FRACTION = 0.2;

    private OutputClassifier() {}

    static OutputStats.OutputClass classifyOutput(String text, int tokenCount) {
        if (tokenCount == 0 || (tokenCount >= MIN_TOKEN_COUNT && text.isBlank())) {
            return OutputStats.OutputClass.EMPTY;
        }
        if (tokenCount < MIN_TOKEN_COUNT) {
            return OutputStats.OutputClass.NORMAL;
        }
        long invalidCharCount = text.chars()
                .filter(c -> c == 0xFFFD || (Character.isISOControl(c) && !Character.isWhitespace(c)))
                .count();
        if (invalidCharCount > MAX_INVALID_CHAR_FRACTION * text.length()) {
            return OutputStats.OutputClass.INVALID_TEXT;
        }
        int period = findTrailingPeriod(text.substring(Math.max(0, text.length() - TAIL_CHARS)));
        if (period == 0) {
            return OutputStats.OutputClass.NORMAL;
        }
        return period <= 1.5 * text.length() / tokenCount
                ? OutputStats.OutputClass.ONE_TOKEN
                : OutputStats.OutputClass.LOOPING;
    }

    /** The length of the shortest phrase that repeats 3 times or more over the last half of the text, or 0. */
    private static int findTrailingPeriod(String text) {
        for (int period = 1; 3 * period <= text.length(); period++) {
            int start = text.length() - Math.max(3 * period, text.length() / 2);
            if (text.regionMatches(start, text, start + period, text.length() - start - period)) {
                return period;
            }
        }
        return 0;
    }
}
