package depthsweep.server.dialect.vllm;

import depthsweep.server.startup.CommandEditor;
import depthsweep.server.startup.LaunchProfile;
import depthsweep.server.startup.LaunchProfile.Trait;
import depthsweep.server.startup.StartupLog.Rule;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The options and startup log of {@code vllm serve}. */
final class VllmLaunchProfile extends LaunchProfile {
    VllmLaunchProfile() {
        super("vllm(?:\\.exe)? serve|vllm\\.entrypoints\\..*", "--max-model-len", Trait.REPORTS_CONTEXT_LIMITS);
    }

    @Override
    public void completeCommand(CommandEditor command, Options options) {
        setKvType(command, "--kv-cache-dtype", options);
        command.addIfAbsent("--enable-prompt-tokens-details --no-enable-prompt-tokens-details");
    }

    @Override
    public String toNativeKvType(String type) {
        return Map.of("f16", "auto", "bf16", "bfloat16").getOrDefault(type, type);
    }

    @Override
    public Optional<String> findApiKey(CommandEditor command) {
        return command.findValue("--api-key VLLM_API_KEY");
    }

    /** SGLang logs the KV type and the derived context size in the same form. */
    @Override
    public List<Rule> getLogRules() {
        return List.of(
                Rule.ofText("\\bkv_cache_dtype='?([\\w.]+)", (log, type) -> log.reportedKvType = type),
                Rule.ofInt("greater than the derived \\w+ \\((?:\\w+=)?", (log, size) -> log.maxModelContext = size),
                Rule.ofInt("estimated maximum model length is ", (log, size) -> log.maxFittingContext = size),
                Rule.ofInt("can be stored in KV cache \\(", (log, size) -> log.maxFittingContext = size));
    }
}
