package depthsweep.prompt;

import static java.util.Objects.requireNonNull;

import depthsweep.prompt.PromptBuilder.ProbeSpec;
import depthsweep.prompt.corpus.Corpus;
import depthsweep.server.Prompt;
import depthsweep.server.Tokenizer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.IntFunction;
import org.apache.commons.lang3.ArrayUtils;

/** Builds prompts as token ids from the server's tokenizer, so that every size is exact. */
public final class TokenPromptBuilder implements PromptBuilder {
    /** The text is tokenized in blocks that are independent of the depths, so that every sweep gets the same tokens. */
    private static final int BLOCK_CHARS = 32_000;

    private final Tokenizer tokenizer;
    private final Corpus corpus;
    private final IntFunction<String> textSource;
    private final NavigableMap<Integer, Integer> charsByTokens = new TreeMap<>(Map.of(0, 0));
    private final int[] specialTokens;
    private final Map<String, int[]> tokensBySuffix = new HashMap<>();
    private final Map<Integer, Set<Integer>> firstTokensByDepth = new HashMap<>();
    private int[] headTokens;
    private int[] textTokens = {};
    private int tokenizedCharCount;

    public TokenPromptBuilder(Tokenizer tokenizer, int[] specialTokens, Corpus corpus, IntFunction<String> textSource) {
        this.tokenizer = tokenizer;
        this.specialTokens = specialTokens;
        this.corpus = corpus;
        this.textSource = textSource;
        headTokens = specialTokens;
    }

    @Override
    public Prompt buildPrefix(int depth) throws InterruptedException {
        return new Prompt.Tokens(buildLeadingTokens(depth == 0 ? headTokens.length + 1 : depth));
    }

    @Override
    public Prompt buildBasePrompt(int depth) throws InterruptedException {
        return new Prompt.Tokens(depth == 0 ? headTokens : buildLeadingTokens(depth));
    }

    @Override
    public int getPrefixCharCount(int depth) throws InterruptedException {
        int textTokenCount = Math.max(0, depth - headTokens.length);
        buildLeadingTokens(depth + 1);
        Map.Entry<Integer, Integer> block = requireNonNull(charsByTokens.floorEntry(textTokenCount));
        int start = block.getValue();
        int targetTokens = textTokenCount - block.getKey();
        int end = requireNonNull(charsByTokens.higherEntry(textTokenCount)).getValue();
        String sourceText = textSource.apply(end + 1);
        while (end > start) {
            int tokenCount = tokenizer.encode(sourceText.substring(start, end), false).length;
            if (tokenCount <= targetTokens) {
                return end;
            }
            end = TokenCountEstimator.findWordEnd(
                    sourceText, start + (int) ((long) (end - start) * targetTokens / tokenCount));
        }
        return start;
    }

    /** Returns exactly {@code length} tokens: {@code headTokens}, followed by the client's text. */
    private int[] buildLeadingTokens(int length) throws InterruptedException {
        while (textTokens.length < length) {
            String sourceText = textSource.apply(tokenizedCharCount + BLOCK_CHARS);
            int end = TokenCountEstimator.findWordEnd(sourceText, sourceText.length() - 1);
            textTokens = ArrayUtils.addAll(
                    textTokens, tokenizer.encode(sourceText.substring(tokenizedCharCount, end), false));
            tokenizedCharCount = end;
            charsByTokens.put(textTokens.length, end);
        }
        int[] tokens = Arrays.copyOf(headTokens, length);
        if (length > headTokens.length) {
            System.arraycopy(textTokens, 0, tokens, headTokens.length, length - headTokens.length);
        }
        return tokens;
    }

    @Override
    public Prompt buildProbe(ProbeSpec spec) throws InterruptedException {
        int[] tokens = buildLeadingTokens(spec.depth() + spec.pp());
        int start = Math.min(Math.max(spec.depth(), headTokens.length), tokens.length - 1);
        int[] suffixTokens = getSuffixTokens(spec);
        int length = Math.max(1, tokens.length - start - suffixTokens.length);
        if (!spec.reuseSuffix()) {
            Set<Integer> usedFirstTokens = firstTokensByDepth.computeIfAbsent(spec.depth(), _ -> new HashSet<>());
            usedFirstTokens.add(tokens[start]);
            System.arraycopy(buildPassageTokens(spec.seed(), length, usedFirstTokens), 0, tokens, start, length);
        }
        System.arraycopy(suffixTokens, 0, tokens, start + length, tokens.length - start - length);
        return new Prompt.Tokens(tokens);
    }

    private int[] getSuffixTokens(ProbeSpec spec) throws InterruptedException {
        String suffix = corpus.getSuffix(spec.runIndex());
        int[] tokens = tokensBySuffix.get(suffix);
        if (tokens == null) {
            tokens = tokenizer.encode(suffix, false);
            tokensBySuffix.put(suffix, tokens);
        }
        return corpus.shouldAppendSuffix(spec.runIndex(), tokens.length, spec.pp()) ? tokens : new int[0];
    }

    /** Returns {@code length} tokens of another passage, from the first that is not in {@code usedFirstTokens}. */
    private int[] buildPassageTokens(long seed, int length, Set<Integer> usedFirstTokens) throws InterruptedException {
        int maxOffset = 64;
        int charCount = (int) ((length + maxOffset) * 1.1 * tokenizedCharCount / textTokens.length);
        int[] tokens = {};
        for (; tokens.length < length + maxOffset; charCount *= 2) {
            tokens = tokenizer.encode(" " + corpus.getPassage(seed, charCount), false);
        }
        int offset = 0;
        while (offset < maxOffset && !usedFirstTokens.add(tokens[offset])) {
            offset++;
        }
        return Arrays.copyOfRange(tokens, offset, offset + length);
    }

    @Override
    public boolean updateTokenCount(int depth, int tokenCount) {
        return false;
    }

    @Override
    public boolean isTruncated(int depth, int tokenCount) {
        return tokenCount < depth;
    }

    @Override
    public int getCommonTokenCount() {
        return headTokens.length;
    }

    @Override
    public void setNonce(String nonce) throws InterruptedException {
        headTokens = ArrayUtils.addAll(specialTokens, tokenizer.encode(nonce, false));
    }
}
