package depthsweep.prompt;

import depthsweep.prompt.PromptBuilder.ProbeSpec;
import depthsweep.server.Prompt;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.IntFunction;

/** Builds text prompts, sized from the server's token counts of earlier prompts. */
public final class TextPromptBuilder implements PromptBuilder {
    /** The relative depth error that needs no correction: half of the 1% that a sample is allowed. */
    private static final double DEPTH_TOLERANCE = 0.005;

    /** The relative error of a length that is extrapolated from a much shorter text. */
    private static final double MAX_EXTRAPOLATION_ERROR = 0.15;

    private final TextCalibration calibration;
    private final IntFunction<String> textSource;
    private final int maxPrefixTokens;
    private final Map<Integer, Integer> charsByDepth = new HashMap<>();
    private final Map<Integer, Set<String>> firstWordsByDepth = new HashMap<>();
    private String nonce = "";
    private TokenCountEstimator estimator;

    /** {@code textSource} returns the given number of leading characters of the client's text. */
    public TextPromptBuilder(TextCalibration calibration, IntFunction<String> textSource, int maxPrefixTokens) {
        this.maxPrefixTokens = maxPrefixTokens;
        this.calibration = calibration;
        this.textSource = textSource;
        estimator = new TokenCountEstimator(getCommonTokenCount(), calibration.charsPerToken);
    }

    @Override
    public Prompt buildPrefix(int depth) {
        String text = buildPrefixText(depth);
        return new Prompt.Text(text.isEmpty() ? "a" : text);
    }

    @Override
    public Prompt buildBasePrompt(int depth) {
        return new Prompt.Text(buildPrefixText(depth));
    }

    @Override
    public int getPrefixCharCount(int depth) {
        return charsByDepth.computeIfAbsent(depth, this::estimateInitialCharCount);
    }

    private String buildPrefixText(int depth) {
        int charCount = getPrefixCharCount(depth);
        return nonce + (charCount == 0 ? "" : (nonce.isEmpty() ? "" : " ") + textSource.apply(charCount));
    }

    /**
     * The context may end one probe after the longest prefix, so an extrapolation beyond 4 times the largest known
     * count is capped at 85% of that prefix, and corrected later.
     */
    private int estimateInitialCharCount(int depth) {
        boolean isFarExtrapolation = depth > 4 * estimator.getMaxTokenCount();
        return estimateCharCount(
                isFarExtrapolation ? Math.min(depth, (int) ((1 - MAX_EXTRAPOLATION_ERROR) * maxPrefixTokens)) : depth);
    }

    private int estimateCharCount(int depth) {
        int charCount = estimator.estimateCharCount(depth);
        return charCount == 0 ? 0 : TokenCountEstimator.findNearWordEnd(textSource.apply(charCount + 8), charCount);
    }

    @Override
    public Prompt buildProbe(ProbeSpec spec) {
        int targetTokens = Math.min(spec.pp(), spec.depth() + spec.pp() - getCommonTokenCount());
        String text = calibration.buildProbeText(
                spec.pp(), spec.runIndex(), targetTokens, passage -> rotatePassage(passage, spec));
        return new Prompt.Text(buildPrefixText(spec.depth()) + text);
    }

    /** Starts {@code passage} at a word that no earlier probe at this depth started with. */
    private String rotatePassage(String passage, ProbeSpec spec) {
        Set<String> usedStarts = firstWordsByDepth.computeIfAbsent(spec.depth(), _ -> new HashSet<>());
        var random = new Random(spec.seed());
        int start = 0;
        for (int attempt = 0; attempt < 64 && !passage.isEmpty(); attempt++) {
            start = TokenCountEstimator.findWordEnd(passage, random.nextInt(passage.length()));
            if (usedStarts.add(passage.substring(start, Math.min(passage.length(), start + 3)))) {
                break;
            }
        }
        return passage.substring(start) + passage.substring(0, start);
    }

    @Override
    public boolean updateTokenCount(int depth, int tokenCount) {
        int charCount = charsByDepth.getOrDefault(depth, 0);
        estimator.recordCount(charCount, tokenCount);
        int correctedCharCount = estimateCharCount(depth);
        boolean needsResize =
                Math.abs(tokenCount - depth) > Math.max(2, DEPTH_TOLERANCE * depth) && correctedCharCount != charCount;
        if (needsResize) {
            charsByDepth.put(depth, correctedCharCount);
        }
        return needsResize;
    }

    @Override
    public boolean isTruncated(int depth, int tokenCount) {
        return estimator.isTruncated(charsByDepth.getOrDefault(depth, 0), tokenCount);
    }

    @Override
    public int getCommonTokenCount() {
        return calibration.getEmptyPromptTokens(!nonce.isEmpty());
    }

    @Override
    public void setNonce(String newNonce) {
        boolean isFirstNonce = nonce.isEmpty();
        nonce = newNonce;
        if (isFirstNonce) {
            estimator = new TokenCountEstimator(getCommonTokenCount(), calibration.charsPerToken);
        }
    }
}
