package depthsweep.engine.workload.fidelity;

import depthsweep.common.Digests;
import depthsweep.prompt.corpus.Corpus;
import depthsweep.samplelog.entry.FidelityResult.Distributions;
import depthsweep.samplelog.entry.TopLogprobs;
import depthsweep.server.Logprobs;
import depthsweep.server.Prompt;
import depthsweep.server.Request;
import depthsweep.server.Tokenizer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Measures next-token distributions along a passage that follows the prefix. Each request extends the previous one, so
 * the server needs no rollback to a checkpoint, and uses its decode kernels.
 */
public record DistributionProbe(Corpus corpus, @Nullable Tokenizer tokenizer) {
    private static final int POSITION_COUNT = 32;
    private static final int REPEAT_COUNT = 8;
    private static final int MIN_POSITION_COUNT = 4;
    /** The tokens or words before the first position, which provide context at depth 0. */
    private static final int LEAD_IN_LENGTH = 32;

    private static final int PASSAGE_CHARS = 1200;
    private static final Pattern WORD = Pattern.compile("\\s*\\S{1,12}");

    /** Returns null if the server returns no logprobs. */
    @Nullable
    Distributions measureDistributions(CachedPrefix prefix) throws ProbeFailedException, InterruptedException {
        List<Prompt> suffixes = buildSuffixes(prefix.depth);
        List<@Nullable Logprobs> logprobs = requestLogprobs(prefix, suffixes);
        Logprobs firstLogprobs =
                logprobs.stream().filter(Objects::nonNull).findFirst().orElse(null);
        if (firstLogprobs == null) {
            return null;
        }
        List<Prompt> repeated = suffixes.subList(0, Math.min(suffixes.size(), 1 + REPEAT_COUNT));
        List<@Nullable Logprobs> repeats =
                prefix.isReprocessingExpensive() ? List.of() : requestLogprobs(prefix, repeated);
        List<String> serializedPrompts = Stream.concat(Stream.of(prefix.getPrompt()), suffixes.stream())
                .map(DistributionProbe::serializePrompt)
                .toList();
        String digest = Digests.sha256(serializedPrompts).substring(0, 16) + (firstLogprobs.byId() ? "" : "-text");
        return new Distributions(corpus.getDigest(), digest, toTopLogprobs(logprobs), toTopLogprobs(repeats));
    }

    /** Discards the first result, which prefills the lead-in, so that all others come from the same kernels. */
    private static List<@Nullable Logprobs> requestLogprobs(CachedPrefix prefix, List<Prompt> suffixes)
            throws ProbeFailedException, InterruptedException {
        List<@Nullable Logprobs> logprobs = new ArrayList<>();
        for (Prompt suffix : suffixes) {
            // A token that is an incomplete character has no event, so one position without logprobs is inconclusive.
            if (logprobs.size() > MIN_POSITION_COUNT
                    && (prefix.isReprocessingExpensive() || logprobs.stream().allMatch(Objects::isNull))) {
                break;
            }
            logprobs.add(
                    prefix.sendRequest(suffix, 1, Request.Purpose.DISTRIBUTION).logprobs());
        }
        return logprobs.subList(Math.min(1, logprobs.size()), logprobs.size());
    }

    /** The text after the prefix at each position. No timed probe starts with a paragraph break, so none hits it. */
    private List<Prompt> buildSuffixes(int depth) throws InterruptedException {
        String passage = "\n\n" + corpus.getPassage(Long.MIN_VALUE + depth, PASSAGE_CHARS);
        Stream<Prompt> suffixes;
        if (tokenizer == null) {
            suffixes = WORD.matcher(passage).results().map(word -> new Prompt.Text(passage.substring(0, word.end())));
        } else {
            int[] tokens = tokenizer.encode(passage, false);
            suffixes = IntStream.rangeClosed(1, tokens.length)
                    .mapToObj(length -> new Prompt.Tokens(Arrays.copyOf(tokens, length)));
        }
        return suffixes.skip(LEAD_IN_LENGTH).limit(1 + POSITION_COUNT).toList();
    }

    private static List<TopLogprobs> toTopLogprobs(List<@Nullable Logprobs> positions) {
        return positions.stream().map(Logprobs::getTopOrEmpty).toList();
    }

    private static String serializePrompt(Prompt prompt) {
        return switch (prompt) {
            case Prompt.Tokens(int[] ids) -> Arrays.toString(ids);
            case Prompt.Text(String text) -> text;
        };
    }
}
