package depthsweep.server;

import static depthsweep.server.http.JsonValues.getCount;
import static java.util.Objects.requireNonNull;

import depthsweep.samplelog.entry.TopLogprobs;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * The most likely tokens at one position.
 *
 * @param byId true if the tokens are the server's ids, false if they are hashes of their text
 */
public record Logprobs(TopLogprobs top, boolean byId) {
    /** Replaces the logarithm of zero, which JSON cannot represent. */
    private static final double MIN_LOGPROB = -80;

    /** Allows for rounding. Values with a larger sum are not probabilities. */
    private static final double MAX_TOTAL_PROBABILITY = 1.01;

    private static final Pattern TOKEN_ID_NAME = Pattern.compile("token_id:(\\d{1,9})");

    private record Candidate(@Nullable Integer id, String text, JsonNode logprob) {}

    /** A position without logprobs is stored as an empty list, so that later positions keep their index. */
    public static TopLogprobs getTopOrEmpty(@Nullable Logprobs logprobs) {
        return logprobs == null ? TopLogprobs.EMPTY : logprobs.top();
    }

    /** Parses a list of objects, a list of {@code [logprob, id, text]}, or a map from text to logprob. */
    public static @Nullable Logprobs parse(JsonNode node) {
        List<Candidate> candidates = node.isObject()
                ? node.propertyStream().map(Logprobs::parseMapEntry).toList()
                : node.valueStream().map(Logprobs::parseListEntry).toList();
        boolean byId = candidates.stream().allMatch(candidate -> candidate.id() != null);
        Map<Integer, Double> probabilities = new LinkedHashMap<>();
        for (Candidate candidate : candidates) {
            int token = byId ? requireNonNull(candidate.id()) : candidate.text().hashCode();
            double logprob = candidate.logprob().doubleValue(MIN_LOGPROB);
            probabilities.merge(token, Math.exp(Math.max(MIN_LOGPROB, logprob)), Double::sum);
        }
        boolean hasNumber = candidates.stream().map(Candidate::logprob).anyMatch(JsonNode::isNumber);
        double total = probabilities.values().stream().reduce(0.0, Double::sum);
        // A single candidate gives no information about the distribution.
        if (probabilities.size() < 2 || !hasNumber || total > MAX_TOTAL_PROBABILITY) {
            return null;
        }
        // vLLM appends the sampled token, whatever its rank.
        int[] tokens = probabilities.entrySet().stream()
                .sorted(Map.Entry.<Integer, Double>comparingByValue().reversed())
                .limit(TopLogprobs.MAX_COUNT)
                .mapToInt(Map.Entry::getKey)
                .toArray();
        float[] logprobs = new float[tokens.length];
        for (int i = 0; i < tokens.length; i++) {
            logprobs[i] = (float) Math.log(requireNonNull(probabilities.get(tokens[i])));
        }
        return new Logprobs(new TopLogprobs(tokens, logprobs), byId);
    }

    private static Candidate parseMapEntry(Map.Entry<String, JsonNode> entry) {
        Matcher id = TOKEN_ID_NAME.matcher(entry.getKey());
        return new Candidate(id.matches() ? Integer.valueOf(id.group(1)) : null, entry.getKey(), entry.getValue());
    }

    private static Candidate parseListEntry(JsonNode entry) {
        if (entry.isArray()) {
            return new Candidate(getCount(entry.path(1)), entry.path(2).stringValue(""), entry.path(0));
        }
        // Partial UTF-8 characters have identical text, and differ only in their bytes.
        JsonNode bytes = entry.path("bytes");
        String text = bytes.isEmpty() ? entry.path("token").stringValue("") : bytes.toString();
        return new Candidate(getCount(entry.path("id")), text, entry.path("logprob"));
    }
}
