package depthsweep.prompt;

import static java.util.Objects.requireNonNull;

import depthsweep.common.UserException;
import depthsweep.prompt.corpus.Corpus;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;

/**
 * Calibrates text lengths from prompt token counts, before the sweep, for a server without a tokenizer endpoint.
 *
 * <p>Counting a probe's tokens would cache it. Instead, one passage is sized here, and each probe is a rotation of it
 * that starts at another word, so it misses the cache and has the same token count.
 */
public final class TextCalibration {
    private static final int MAX_CALIBRATION_ATTEMPTS = 5;
    private static final int SAMPLE_CHARS = 400;
    private static final long PASSAGE_SEED = -1;

    /** Returns the server's token count of a prompt. */
    public interface TokenCounter {
        int countTokens(String prompt) throws InterruptedException;
    }

    private record PassageKey(int pp, String suffix) {}

    private record CalibratedPassage(TokenCountEstimator estimator, String suffix) {}

    private final Corpus corpus;
    private final int templateTokens;
    private final int nonceTokens;
    final double charsPerToken;
    private final Map<PassageKey, CalibratedPassage> calibratedPassages = new HashMap<>();

    private TextCalibration(Corpus corpus, int templateTokens, int nonceTokens, double charsPerToken) {
        this.corpus = corpus;
        this.templateTokens = templateTokens;
        this.nonceTokens = nonceTokens;
        this.charsPerToken = charsPerToken;
    }

    public static TextCalibration measure(Corpus corpus, List<Integer> ppSizes, int runCount, TokenCounter counter)
            throws InterruptedException {
        // A random nonce keeps these prompts from being a prefix of any probe, in this sweep or another.
        String nonce = Nonces.generateNonce();
        int templateTokens = counter.countTokens("a") - 1;
        int baseTokens = counter.countTokens(nonce);
        TokenCounter addedTokenCounter = text -> counter.countTokens(nonce + text) - baseTokens;
        String sample = buildPassageOfLength(corpus, Math.min(SAMPLE_CHARS, 2 * Collections.min(ppSizes)));
        double charsPerToken =
                Math.max(1, sample.length()) / (double) Math.max(1, addedTokenCounter.countTokens(sample));
        var calibration = new TextCalibration(corpus, templateTokens, baseTokens - templateTokens, charsPerToken);
        for (int pp : ppSizes) {
            for (int runIndex = 0; runIndex < runCount; runIndex++) {
                calibration.calibratePassage(pp, runIndex, addedTokenCounter);
            }
        }
        return calibration;
    }

    private void calibratePassage(int pp, int runIndex, TokenCounter addedTokenCounter) throws InterruptedException {
        var key = new PassageKey(pp, corpus.getSuffix(runIndex));
        if (calibratedPassages.containsKey(key)) {
            return;
        }
        int suffixTokens = addedTokenCounter.countTokens(key.suffix());
        boolean appendsSuffix = corpus.shouldAppendSuffix(runIndex, suffixTokens, pp);
        String suffix = appendsSuffix ? key.suffix() : "";
        var estimator = new TokenCountEstimator(appendsSuffix ? suffixTokens : 0, charsPerToken);
        calibratedPassages.put(key, new CalibratedPassage(estimator, suffix));
        int baseTokens = getEmptyPromptTokens(true);
        int targetTokens = Math.max(1, pp - baseTokens / 2);
        for (int attempt = 0; attempt < MAX_CALIBRATION_ATTEMPTS; attempt++) {
            String passage = buildPassageOfLength(corpus, estimator.estimateCharCount(targetTokens));
            int tokenCount = addedTokenCounter.countTokens(passage + suffix);
            if (estimator.isTruncated(passage.length(), tokenCount)) {
                throw new UserException("The server truncates prompts to about " + (tokenCount + baseTokens)
                        + " tokens, fewer than --pp " + pp + ". Increase its context size, or reduce --pp.");
            }
            estimator.recordCount(passage.length(), tokenCount);
            if (Math.abs(tokenCount - targetTokens) <= Math.max(2, targetTokens / 100)) {
                break;
            }
        }
    }

    private static String buildPassageOfLength(Corpus corpus, int charCount) {
        String text = " " + corpus.getPassage(PASSAGE_SEED, charCount + 64);
        return text.substring(0, TokenCountEstimator.findNearWordEnd(text, charCount));
    }

    /** Returns a passage, rotated by {@code rotation}, and its suffix, which together add {@code tokenCount} tokens. */
    String buildProbeText(int pp, int runIndex, int tokenCount, UnaryOperator<String> rotation) {
        var passage = requireNonNull(calibratedPassages.get(new PassageKey(pp, corpus.getSuffix(runIndex))));
        int charCount = passage.estimator().estimateCharCount(tokenCount);
        return rotation.apply(buildPassageOfLength(corpus, charCount)) + passage.suffix();
    }

    /** Returns the token count of a prompt without corpus text. */
    int getEmptyPromptTokens(boolean hasNonce) {
        return templateTokens + (hasNonce ? nonceTokens : 0);
    }
}
