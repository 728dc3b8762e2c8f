package depthsweep.server.dialect.ollama;

import static depthsweep.server.http.JsonValues.getCount;
import static depthsweep.server.http.JsonValues.getMillis;
import static depthsweep.server.http.JsonValues.newObject;

import depthsweep.samplelog.entry.TopLogprobs;
import depthsweep.server.Capabilities;
import depthsweep.server.Request;
import depthsweep.server.ServerProtocol;
import depthsweep.server.Usage;
import depthsweep.server.http.ResponseBuilder;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The {@code /api/generate} endpoint, without the chat template. */
record OllamaProtocol(String model, int contextSize) implements ServerProtocol {
    private static final double MS_PER_NANO = 1e-6;

    @Override
    public Capabilities getCapabilities() {
        return Capabilities.of(Capabilities.MAX_CACHE_BLOCK_TOKENS);
    }

    @Override
    public String getGenerationPath() {
        return "/api/generate";
    }

    @Override
    public ObjectNode buildBody(Request request, SamplingParameters sampling) {
        ObjectNode body = newObject().put("model", model).put("stream", true);
        body.put("raw", true).put("truncate", false).put("shift", false).put("keep_alive", "30m");
        body.putPOJO("prompt", request.prompt().toJsonValue());
        getSamplingObject(body)
                .put("num_ctx", contextSize)
                .put("num_predict", request.maxTokens())
                .put("temperature", sampling.temperature())
                .put("seed", sampling.seed());
        return request.needsLogprobs() ? body.put("logprobs", true).put("top_logprobs", TopLogprobs.MAX_COUNT) : body;
    }

    @Override
    public ObjectNode getSamplingObject(ObjectNode body) {
        return body.withObjectProperty("options");
    }

    @Override
    public void parseEvent(JsonNode event, ResponseBuilder builder) {
        builder.addOutput(
                event.path("response").stringValue(""), event.path("thinking").stringValue(""), null);
        builder.recordLogprobs(event.at("/logprobs/0/top_logprobs"));
        if (event.path("done").asBoolean(false)) {
            Integer prompt = getCount(event.path("prompt_eval_count"));
            Integer cached = getCount(event.path("prompt_eval_cached_count"));
            Double prefillMs = getMillis(event.path("prompt_eval_duration"), MS_PER_NANO);
            Double decodeMs = getMillis(event.path("eval_duration"), MS_PER_NANO);
            Usage counts = Usage.of(prompt, cached, event.path("eval_count").asInt(0));
            builder.updateUsage(counts.withTimes(prefillMs, decodeMs));
            builder.setFinishReason(event.path("done_reason").stringValue(null));
            builder.markEnded();
        }
    }
}
