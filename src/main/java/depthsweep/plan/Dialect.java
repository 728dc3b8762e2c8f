package depthsweep.plan;

import com.fasterxml.jackson.annotation.JsonProperty;

/** The supported server dialects. */
public enum Dialect {
    @JsonProperty("LLAMA_SERVER")
    LLAMA_SERVER("llama-server"),
    @JsonProperty("IK_LLAMA")
    IK_LLAMA("ik_llama"),
    @JsonProperty("OLLAMA")
    OLLAMA("ollama"),
    @JsonProperty("VLLM")
    VLLM("vllm"),
    @JsonProperty("SGLANG")
    SGLANG("sglang"),
    @JsonProperty("LM_STUDIO")
    LM_STUDIO("lmstudio"),
    @JsonProperty("MLX")
    MLX("mlx"),
    @JsonProperty("OPENAI")
    OPENAI("openai"),
    @JsonProperty("OPENAI_CHAT")
    OPENAI_CHAT("openai-chat");

    private final String id;

    Dialect(String id) {
        this.id = id;
    }

    /** The value of {@code --server}, which reports also show. */
    public String id() {
        return id;
    }
}
