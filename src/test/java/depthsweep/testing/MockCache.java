package depthsweep.testing;

import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The mock server's tokenizer and prefix cache. */
final class MockCache {
    static final int BOS = 1;
    private static final int MAX_SEQUENCES = 200;
    private static final long MAX_TOKENS = 1 << 24;

    private record CachedSequence(String salt, int[] tokens) {}

    private final MockServerConfig config;
    private final Map<String, Integer> ids = new HashMap<>();
    private final Map<Integer, String> pieces = new HashMap<>(Map.of(0, "", BOS, ""));
    private final Deque<CachedSequence> sequences = new ArrayDeque<>();
    long queriedTokens;
    long hitTokens;

    MockCache(MockServerConfig config) {
        this.config = config;
    }

    /** A token has up to {@code charsPerToken} characters, and every whitespace character starts a new one. */
    synchronized int[] tokenize(String text, boolean addsBos) {
        IntStream.Builder tokens = IntStream.builder();
        if (addsBos) {
            tokens.add(BOS);
        }
        int start = 0;
        for (int end = 1; end <= text.length(); end++) {
            if (end == text.length()
                    || end - start == config.charsPerToken
                    || Character.isWhitespace(text.charAt(end))) {
                tokens.add(ids.computeIfAbsent(text.substring(start, end), piece -> {
                    int id = config.stableIds ? piece.hashCode() & Integer.MAX_VALUE : pieces.size();
                    while (pieces.putIfAbsent(id, piece) != null) {
                        id++;
                    }
                    return id;
                }));
                start = end;
            }
        }
        return tokens.build().toArray();
    }

    synchronized String decodeTokens(int[] tokens) {
        return Arrays.stream(tokens).mapToObj(pieces::get).collect(Collectors.joining());
    }

    /** Stores {@code prompt}, and returns how many of its tokens were already cached. */
    synchronized int store(int[] prompt, String salt, boolean mayHit) {
        int commonLength = sequences.stream()
                .filter(sequence -> sequence.salt().equals(salt))
                .mapToInt(sequence -> countCommonPrefix(sequence.tokens(), prompt))
                .max()
                .orElse(0);
        boolean extendsSequence = sequences.stream()
                .anyMatch(sequence -> countCommonPrefix(sequence.tokens(), prompt) == sequence.tokens().length);
        sequences.removeIf(sequence -> sequence.salt().equals(salt)
                && countCommonPrefix(sequence.tokens(), prompt) == sequence.tokens().length);
        sequences.addLast(new CachedSequence(salt, prompt));
        while (sequences.size() > MAX_SEQUENCES
                || sequences.stream()
                                .mapToLong(sequence -> sequence.tokens().length)
                                .sum()
                        > MAX_TOKENS) {
            sequences.removeFirst();
        }
        int hitLength = switch (config.cache) {
            case NORMAL -> mayHit && prompt.length <= config.maxCachedPromptTokens ? commonLength : 0;
            case NONE -> 0;
            case APPEND_ONLY -> extendsSequence ? commonLength : 0;
            case ALWAYS_HITS -> prompt.length > config.faultMinPromptTokens ? prompt.length : commonLength;
        };
        hitLength = prompt.length - hitLength > config.rollbackThreshold
                ? Math.max(0, hitLength - config.rollbackTokens)
                : hitLength;
        int cached = Math.min(hitLength, prompt.length - 1) / config.blockSize * config.blockSize;
        queriedTokens += prompt.length;
        hitTokens += cached;
        return cached;
    }

    synchronized void clear() {
        sequences.clear();
    }

    private static int countCommonPrefix(int[] a, int[] b) {
        int mismatch = Arrays.mismatch(a, b);
        return mismatch < 0 ? a.length : mismatch;
    }
}
