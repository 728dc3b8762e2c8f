package depthsweep.server.dialect.sglang;

import static depthsweep.server.http.JsonValues.getCount;
import static depthsweep.server.http.JsonValues.getErrorMessage;
import static depthsweep.server.http.JsonValues.newObject;

import depthsweep.samplelog.entry.TopLogprobs;
import depthsweep.server.Capabilities;
import depthsweep.server.Capabilities.Feature;
import depthsweep.server.Prompt;
import depthsweep.server.Request;
import depthsweep.server.ServerProtocol;
import depthsweep.server.Usage;
import depthsweep.server.dialect.TokenizerEndpoint;
import depthsweep.server.http.HttpEndpoint;
import depthsweep.server.http.ResponseBuilder;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The {@code /generate} endpoint, which reports cached tokens without a server flag. */
record SglangProtocol(HttpEndpoint http, String model) implements ServerProtocol, TokenizerEndpoint {
    @Override
    public Capabilities getCapabilities() {
        return Capabilities.of(Capabilities.MAX_CACHE_BLOCK_TOKENS, Feature.SAFE_RESEND);
    }

    @Override
    public String getGenerationPath() {
        return "/generate";
    }

    @Override
    public ObjectNode buildBody(Request request, SamplingParameters sampling) {
        String promptField = request.prompt() instanceof Prompt.Tokens ? "input_ids" : "text";
        ObjectNode body = newObject().put("stream", true);
        body.putPOJO(promptField, request.prompt().toJsonValue());
        getSamplingObject(body)
                .put("max_new_tokens", request.maxTokens())
                .put("ignore_eos", request.ignoresEos())
                .put("temperature", sampling.temperature());
        if (request.needsLogprobs()) {
            body.put("return_logprob", true)
                    .put("top_logprobs_num", TopLogprobs.MAX_COUNT)
                    .put("logprob_start_len", -1);
        }
        return body;
    }

    @Override
    public ObjectNode getSamplingObject(ObjectNode body) {
        return body.withObjectProperty("sampling_params");
    }

    @Override
    public String getSeedField() {
        return "sampling_seed";
    }

    @Override
    public void parseEvent(JsonNode event, ResponseBuilder builder) {
        JsonNode meta = event.path("meta_info");
        String finishReason = meta.at("/finish_reason/type").stringValue(null);
        if ("abort".equals(finishReason)) {
            builder.recordStreamError(getErrorMessage(meta.path("finish_reason")));
            return;
        }
        builder.recordLogprobs(meta.path("output_top_logprobs").path(0));
        Integer generated = getCount(meta.path("completion_tokens"));
        String text = builder.extractNewText(event.path("text").stringValue(""));
        if (builder.hasNewTokens(generated)) {
            builder.addOutput(text, "", generated);
        }
        Usage usage = Usage.of(getCount(meta.path("prompt_tokens")), getCount(meta.path("cached_tokens")), generated);
        builder.updateUsage(usage.withDraftTokens(
                getCount(meta.path("spec_num_proposed_drafts")), getCount(meta.path("spec_num_correct_drafts"))));
        builder.setFinishReason(finishReason);
    }

    @Override
    public int @Nullable [] requestTokens(ObjectNode body) throws InterruptedException {
        return TokenizerEndpoint.parseTokens(http.post("/v1/tokenize", body));
    }

    @Override
    public boolean resetCache() throws InterruptedException {
        // The endpoint may require the admin key. The caller then uses a nonce.
        return http.tryPost("/flush_cache", newObject());
    }
}
