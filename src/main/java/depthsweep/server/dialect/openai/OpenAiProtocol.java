package depthsweep.server.dialect.openai;

import static depthsweep.server.http.JsonValues.getCount;
import static depthsweep.server.http.JsonValues.getMillis;
import static depthsweep.server.http.JsonValues.getSize;
import static depthsweep.server.http.JsonValues.newObject;

import depthsweep.samplelog.entry.TopLogprobs;
import depthsweep.server.Capabilities;
import depthsweep.server.Capabilities.Feature;
import depthsweep.server.Request;
import depthsweep.server.ServerProtocol;
import depthsweep.server.Usage;
import depthsweep.server.dialect.llama.LlamaProtocol;
import depthsweep.server.http.ResponseBuilder;
import java.util.Set;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The OpenAI completions and chat completions endpoints. */
public class OpenAiProtocol implements ServerProtocol {
    private final String model;
    private final String apiPrefix;
    private final RequestFormat format;

    public OpenAiProtocol(String model, String apiPrefix, RequestFormat format) {
        this.model = model;
        this.apiPrefix = apiPrefix;
        this.format = format;
    }

    public String model() {
        return model;
    }

    @Override
    public Capabilities getCapabilities() {
        Set<Feature> features = format.usesChat() ? Set.of(Feature.CHAT_TEMPLATE) : Set.of();
        return new Capabilities(Capabilities.MAX_CACHE_BLOCK_TOKENS, features);
    }

    @Override
    public String getGenerationPath() {
        return apiPrefix + (format.usesChat() ? "/chat/completions" : "/completions");
    }

    @Override
    public ObjectNode buildBody(Request request, SamplingParameters sampling) {
        ObjectNode body = newObject().put("model", model).put("stream", true);
        body.put(format.getMaxTokensField(), request.maxTokens()).put("temperature", sampling.temperature());
        body.putObject("stream_options").put("include_usage", true);
        if (format.sendsIgnoreEos() && request.ignoresEos()) {
            body.put("ignore_eos", true);
        }
        if (request.needsLogprobs() && format.usesChat()) {
            body.put("logprobs", true).put("top_logprobs", TopLogprobs.MAX_COUNT);
        } else if (request.needsLogprobs()) {
            body.put("logprobs", TopLogprobs.MAX_COUNT);
        }
        if (format.sendsSeed()) {
            body.put("seed", sampling.seed());
        }
        Object prompt = request.prompt().toJsonValue();
        if (format.usesChat()) {
            body.putArray("messages").addObject().put("role", "user").putPOJO("content", prompt);
            return body;
        }
        return body.putPOJO("prompt", prompt);
    }

    @Override
    public void parseEvent(JsonNode event, ResponseBuilder builder) {
        JsonNode usage = event.path("usage");
        JsonNode choice = event.path("choices").path(0);
        Integer generated = getCount(usage.path("completion_tokens"));
        if (choice.isObject()) {
            JsonNode delta = choice.path("delta");
            String content =
                    choice.path("text").stringValue("") + delta.path("content").stringValue("");
            // Some servers send the same reasoning text in both fields.
            String reasoning = delta.path("reasoning_content").stringValue("");
            reasoning = reasoning.isEmpty() ? delta.path("reasoning").stringValue("") : reasoning;
            String finishReason = choice.path("finish_reason").stringValue(null);
            // A closing event without text may arrive late and carries the total count, so it is not a token arrival.
            boolean isClosing =
                    content.isEmpty() && reasoning.isEmpty() && (finishReason != null || !delta.isMissingNode());
            builder.addOutput(content, reasoning, isClosing ? null : generated);
            builder.setFinishReason(finishReason);
            builder.recordLogprobs(choice.at("/logprobs/content/0/top_logprobs"));
            builder.recordLogprobs(choice.path("logprobs").path("top_logprobs").path(0));
        }
        if (usage.isObject() || event.has("timings")) {

            builder.updateUsage(LlamaProtocol.parseTimings(event.path("timings")));
            builder.updateUsage(new Usage(
                    getSize(usage.path("prompt_tokens")),
                    getCount(usage.at("/prompt_tokens_details/cached_tokens")),
                    generated,
                    getSize(usage.at("/completion_tokens_details/reasoning_tokens")),
                    getCount(event.at("/metrics/speculative_decoding/num_draft_tokens")),
                    getCount(event.at("/metrics/speculative_decoding/num_accepted_draft_tokens")),
                    getMillis(event.at("/metrics/time_to_first_token_ms"), 1),
                    getMillis(event.at("/metrics/generation_time_ms"), 1)));
        }
    }
}
