package depthsweep.server.dialect.sglang;

import depthsweep.server.startup.CommandEditor;
import depthsweep.server.startup.LaunchProfile;
import depthsweep.server.startup.LaunchProfile.Trait;
import java.util.Map;

/** The options of {@code sglang serve}. Its startup log matches vLLM's rules. */
final class SglangLaunchProfile extends LaunchProfile {
    SglangLaunchProfile() {
        super("sglang(?:\\.exe)? serve|sglang\\.launch_server .*", "--context-length", Trait.REPORTS_CONTEXT_LIMITS);
    }

    @Override
    public void completeCommand(CommandEditor command, Options options) {
        setKvType(command, "--kv-cache-dtype", options);
        command.addIfAbsent("--enable-cache-report --no-enable-cache-report");
    }

    @Override
    public String toNativeKvType(String type) {
        return Map.of("f16", "auto", "fp8", "fp8_e4m3").getOrDefault(type, type);
    }
}
