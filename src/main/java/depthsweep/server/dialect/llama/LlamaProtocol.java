package depthsweep.server.dialect.llama;

import static depthsweep.server.http.JsonValues.getCount;
import static depthsweep.server.http.JsonValues.getMillis;
import static depthsweep.server.http.JsonValues.newObject;

import depthsweep.samplelog.entry.TopLogprobs;
import depthsweep.server.Capabilities;
import depthsweep.server.Capabilities.Feature;
import depthsweep.server.Request;
import depthsweep.server.ServerProtocol;
import depthsweep.server.Usage;
import depthsweep.server.http.ResponseBuilder;
import java.util.List;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The {@code /completion} endpoint. */
public record LlamaProtocol(String model) implements ServerProtocol {
    /** Without this list, the final event repeats the whole prompt as text. */
    private static final List<String> RESPONSE_FIELDS =
            List.of("stop", "stop_type", "truncated", "tokens_evaluated", "tokens_predicted", "timings");

    /** After a reset, the other slots and the host-memory cache may still hold prompts from an earlier sweep. */
    @Override
    public Capabilities getCapabilities() {
        return Capabilities.of(0, Feature.CACHE_BYPASS, Feature.SINGLE_SLOT_RESET);
    }

    @Override
    public String getGenerationPath() {
        return "/completion";
    }

    @Override
    public ObjectNode buildBody(Request request, SamplingParameters sampling) {
        ObjectNode body = newObject().put("model", model).put("stream", true);
        body.put("n_predict", request.maxTokens()).put("ignore_eos", request.ignoresEos());
        body.put("temperature", sampling.temperature()).put("seed", sampling.seed());
        body.putPOJO("response_fields", RESPONSE_FIELDS);
        body.putPOJO("prompt", request.prompt().toJsonValue());
        if (request.needsLogprobs()) {
            body.put("n_probs", TopLogprobs.MAX_COUNT).put("post_sampling_probs", false);
        }
        return addCacheControl(body, request);
    }

    /** Concurrent requests get no fixed slot: the server offloads idle slots and restores only those that it selects. */
    public static ObjectNode addCacheControl(ObjectNode body, Request request) {
        body.put("cache_prompt", request.usesCache());
        return request.exclusive() ? body.put("id_slot", 0) : body;
    }

    @Override
    public void parseEvent(JsonNode event, ResponseBuilder builder) {
        Integer generated = getCount(event.path("tokens_predicted"));
        boolean isFinal = event.path("stop").asBoolean(false);
        String content = event.path("content").stringValue("");
        builder.addOutput(content, "", isFinal && content.isEmpty() ? null : generated);
        builder.recordLogprobs(event.at("/completion_probabilities/0/top_logprobs"));
        if (isFinal) {
            Usage counts = Usage.of(getCount(event.path("tokens_evaluated")), null, generated);
            builder.updateUsage(counts.withFallback(parseTimings(event.path("timings"))));
            builder.setFinishReason(event.path("stop_type").stringValue("").equals("limit") ? "length" : "stop");
            if (event.path("truncated").asBoolean(false)) {
                builder.markTruncated();
            }
            builder.markEnded();
        }
    }

    /** Parses llama.cpp's {@code timings} object, which its OpenAI endpoints and proxies also return. */
    public static Usage parseTimings(JsonNode timings) {
        Integer cached = getCount(timings.path("cache_n"));
        Integer processed = getCount(timings.path("prompt_n"));
        Integer prompt = cached == null || processed == null ? null : cached + processed;
        return Usage.of(prompt, cached, getCount(timings.path("predicted_n")))
                .withDraftTokens(getCount(timings.path("draft_n")), getCount(timings.path("draft_n_accepted")))
                .withTimes(getMillis(timings.path("prompt_ms"), 1), getMillis(timings.path("predicted_ms"), 1));
    }
}
