package depthsweep.testing;

import depthsweep.plan.Dialect;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** The mock model's responses to fidelity probes. */
final class MockModel {
    private static final Pattern QUESTION = Pattern.compile("what is the passcode of the (\\w+ \\w+)\\?");

    private final MockServerConfig config;
    private final MockCache cache;

    MockModel(MockServerConfig config, MockCache cache) {
        this.config = config;
        this.cache = cache;
    }

    static String applyTemplate(String message) {
        return "<user> " + message + " <model>";
    }

    static boolean requestsLogprobs(JsonNode body) {
        return Stream.of("n_probs", "logprobs", "return_logprob").anyMatch(body::has);
    }

    /** Returns the tokens of the answer, or null if the prompt does not end in a recall question. */
    @Nullable
    List<String> generateAnswer(int[] prompt) {
        Matcher question = QUESTION.matcher(decodeSuffix(prompt, 100));
        if (!question.find()) {
            return null;
        }
        Matcher fact = Pattern.compile(question.group(1) + " is (\\d+)\\.")
                .matcher(decodeSuffix(prompt, config.recallWindowTokens));
        List<String> tokens = new ArrayList<>(Collections.nCopies(config.reasoningTokens, " hmm"));
        tokens.add(fact.find() ? " " + fact.group(1) : " 000000");
        return tokens;
    }

    private String decodeSuffix(int[] prompt, int tokenCount) {
        return cache.decodeTokens(Arrays.copyOfRange(prompt, Math.max(0, prompt.length - tokenCount), prompt.length));
    }

    /** Builds the event with the first token's logprobs, scaled by the temperature as SGLang's are. */
    Object buildLogprobsEvent(JsonNode body) {
        double temperature = body.findValue("temperature").asDouble();
        double total = config.tokenProbabilities.stream()
                .mapToDouble(probability -> Math.pow(probability, 1 / temperature))
                .sum();
        List<Object> objects = new ArrayList<>();
        List<Object> arrays = new ArrayList<>();
        Map<String, Double> logprobsByToken = new HashMap<>();
        for (int id = 0; id < config.tokenProbabilities.size(); id++) {
            double logprob = Math.log(config.tokenProbabilities.get(id)) / temperature - Math.log(total);
            objects.add(
                    config.dialect == Dialect.LLAMA_SERVER
                            ? Map.of("id", id, "token", "", "logprob", logprob)
                            : Map.of("token", "t" + id, "logprob", logprob));
            arrays.add(Arrays.<@Nullable Object>asList(logprob, id, null));
            logprobsByToken.put((body.has("return_tokens_as_token_ids") ? "token_id:" : "t") + id, logprob);
        }
        Object positions = List.of(Map.of("top_logprobs", objects));
        return switch (config.dialect) {
            case LLAMA_SERVER -> Map.of("completion_probabilities", positions);
            case OLLAMA -> Map.of("logprobs", positions);
            case SGLANG -> Map.of("meta_info", Map.of("output_top_logprobs", List.of(arrays)));
            case OPENAI_CHAT, IK_LLAMA -> Map.of("choices", List.of(Map.of("logprobs", Map.of("content", positions))));
            default -> Map.of("choices", List.of(Map.of("logprobs", Map.of("top_logprobs", List.of(logprobsByToken)))));
        };
    }
}
