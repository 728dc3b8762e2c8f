package depthsweep.testing;

import static java.util.Objects.requireNonNullElse;

import depthsweep.plan.Dialect;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.json.JsonMapper;

/** Each dialect's responses, as its source code or documentation specifies them. */
final class MockProtocol {
    record ResponseTotals(
            int prompt, int cached, int generated, double prefillMs, double decodeMs, boolean endOfText) {}

    private final MockServerConfig config;

    MockProtocol(MockServerConfig config) {
        this.config = config;
    }

    /** Returns the response to a GET of {@code path}, or null if the dialect has no such path. */
    @Nullable
    Object getMetadata(String path, boolean loaded) {
        Object context = config.reportsContext ? config.context : 0;
        return switch (config.dialect.id() + " " + path) {
            case "llama-server /props", "ik_llama /props" ->
                Map.of(
                        "default_generation_settings",
                        Map.of("n_ctx", context),
                        "total_slots",
                        config.slots,
                        "build_info",
                        "b1");
            case "llama-server /slots", "ik_llama /slots" -> List.of();
            case "llama-server /v1/models", "ik_llama /v1/models" ->
                buildModelList(Map.of("id", config.model, "owned_by", "llamacpp"));
            case "vllm /v1/models", "sglang /v1/models" ->
                buildModelList(Map.of("id", config.model, "owned_by", config.dialect.id(), "max_model_len", context));
            case "vllm /version", "ollama /api/version" -> Map.of("version", "1.0");
            case "sglang /server_info" ->
                Map.of("version", "1.0", "max_req_input_len", context, "kv_cache_dtype", "fp8_e4m3");
            case "ollama /" -> "Ollama is running";
            case "ollama /api/tags" -> Map.of("models", List.of(Map.of("name", config.model)));
            case "ollama /api/ps" -> Map.of("models", loaded ? List.of(Map.of("name", config.model)) : List.of());
            case "ollama /api/show" ->
                Map.of("model_info", Map.of("general.architecture", "llama", "llama.context_length", context));
            case "lmstudio /api/v1/models" ->
                Map.of(
                        "models",
                        List.of(
                                Map.of("key", "other", "loaded_instances", List.of()),
                                Map.of(
                                        "key",
                                        config.model,
                                        "loaded_instances",
                                        List.of(Map.of(
                                                "id", config.model, "config", Map.of("context_length", context))))));
            case "mlx /v1/models" -> buildModelList(Map.of("id", "some/download"));
            default ->
                path.equals("/v1/models") ? buildModelList(Map.of("id", config.model, "owned_by", "someone")) : null;
        };
    }

    static Object buildModelList(Map<String, Object> model) {
        return Map.of("data", List.of(model));
    }

    boolean isGenerationPath(String path) {
        return path.equals(
                switch (config.dialect) {
                    case LLAMA_SERVER -> "/completion";
                    case OLLAMA -> "/api/generate";
                    case SGLANG -> "/generate";
                    case OPENAI_CHAT -> "/v1/chat/completions";
                    default -> "/v1/completions";
                });
    }

    String formatRoleEvent() {
        return formatEvent(Map.of("choices", List.of(Map.of("delta", Map.of("role", "assistant", "content", "")))));
    }

    String formatTokenEvent(String text, String allText, ResponseTotals totals) {
        return formatEvent(
                switch (config.dialect) {
                    case LLAMA_SERVER -> Map.of("content", text, "stop", false, "tokens_predicted", totals.generated());
                    case OLLAMA -> Map.of("response", text, "done", false);
                    case SGLANG ->
                        Map.of(
                                "text",
                                allText,
                                "meta_info",
                                Map.of(
                                        "prompt_tokens",
                                        totals.prompt(),
                                        "cached_tokens",
                                        totals.cached(),
                                        "completion_tokens",
                                        totals.generated()));
                    case OPENAI_CHAT ->
                        Map.of(
                                "choices",
                                List.of(Map.of(
                                        "delta", Map.of(requireNonNullElse(config.reasoningField, "content"), text))));
                    case VLLM ->
                        Map.of(
                                "choices",
                                List.of(Map.of("text", text)),
                                "usage",
                                Map.of("prompt_tokens", totals.prompt(), "completion_tokens", totals.generated()));
                    default -> Map.of("choices", List.of(Map.of("text", text)));
                });
    }

    String formatFinalEvents(ResponseTotals totals) {
        String done = formatLine("data: [DONE]");
        return switch (config.dialect) {
            case LLAMA_SERVER ->
                formatEvent(Map.of(
                        "stop",
                        true,
                        "stop_type",
                        totals.endOfText() ? "eos" : "limit",
                        "tokens_evaluated",
                        totals.prompt(),
                        "tokens_predicted",
                        totals.generated(),
                        "timings",
                        buildTimings(totals)));
            case OLLAMA ->
                formatEvent(withCached(
                        Map.of(
                                "done",
                                true,
                                "done_reason",
                                "length",
                                "prompt_eval_count",
                                totals.prompt(),
                                "eval_count",
                                totals.generated(),
                                "prompt_eval_duration",
                                Math.round(totals.prefillMs() * 1e6)),
                        totals,
                        "prompt_eval_cached_count",
                        totals.cached()));
            case SGLANG -> done;
            default ->
                formatEvent(Map.of(
                                "choices",
                                List.of(Map.of("text", "", "finish_reason", totals.endOfText() ? "stop" : "length"))))
                        + (config.reportsUsage
                                ? formatEvent(Map.of("choices", List.of(), "usage", buildUsage(totals)))
                                : "")
                        + done;
        };
    }

    private Object buildTimings(ResponseTotals totals) {
        return Map.of(
                "cache_n",
                totals.cached(),
                "prompt_n",
                totals.prompt() - totals.cached(),
                "prompt_ms",
                totals.prefillMs(),
                "predicted_ms",
                totals.decodeMs(),
                "draft_n",
                config.speculates ? 40 : 0,
                "draft_n_accepted",
                config.speculates ? 30 : 0);
    }

    private Object buildUsage(ResponseTotals totals) {
        return withCached(
                Map.of("prompt_tokens", totals.prompt(), "completion_tokens", totals.generated()),
                totals,
                "prompt_tokens_details",
                Map.of("cached_tokens", totals.cached()));
    }

    /** Omits a count of zero, as the real servers do. */
    private Object withCached(Map<String, Object> fields, ResponseTotals totals, String name, Object value) {
        Map<String, Object> allFields = new HashMap<>(fields);
        if (config.reportsCached && totals.cached() > 0) {
            allFields.put(name, value);
        }
        return allFields;
    }

    String formatErrorEvent(String message) {
        return formatEvent(Map.of("error", Map.of("message", message)));
    }

    String formatEvent(Object event) {
        String json = JsonMapper.shared().writeValueAsString(event);
        return config.dialect == Dialect.OLLAMA ? json + "\n" : formatLine("data: " + json);
    }

    String formatLine(String field) {
        return config.irregularFraming ? ": keepalive\r\n\r\n" + field + "\r\n\r\n" : field + "\n\n";
    }
}
