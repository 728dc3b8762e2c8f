package depthsweep.server.dialect;

import static org.assertj.core.api.Assertions.assertThat;

import depthsweep.plan.Dialect;
import depthsweep.server.startup.ProcessOptions;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class DialectsTest {
    @ParameterizedTest
    @EnumSource
    void registersEveryDialect(Dialect dialect) {
        assertThat(Dialects.get(dialect).id).isEqualTo(dialect);
        assertThat(Dialects.get(dialect).formatContextHint(4096)).isNotBlank().doesNotContain("%");
    }

    @Test
    void readsCommandLineBeforeEnvironmentAndDefaults() {
        var arguments = List.of("/bin/llama-server", "-m", "m.gguf", "-ctk", "q4_0", "--cache-type-k", "q8_0");
        var environment = Map.of("LLAMA_ARG_CACHE_TYPE_K", "bf16", "LLAMA_ARG_ROPE_SCALE", "2");

        assertThat(Dialects.readProcessOptions(arguments, environment))
                .isEqualTo(new ProcessOptions("q8_0/f16", "--rope-scale 2"));
    }

    @Test
    void readsOllamaKvTypeFromEnvironment() {
        assertThat(Dialects.readProcessOptions(List.of("ollama", "serve"), Map.of("OLLAMA_KV_CACHE_TYPE", "Q8_0")))
                .isEqualTo(new ProcessOptions("q8_0", null));
    }

    @Test
    void omitsOptionsForRouterOrUnreadableEnvironment() {
        assertThat(Dialects.readProcessOptions(List.of("llama-server", "--models-dir", "d"), Map.of("A", "b")))
                .isEqualTo(ProcessOptions.UNKNOWN);
        assertThat(Dialects.readProcessOptions(List.of("ollama", "serve"), Map.of()))
                .isEqualTo(ProcessOptions.UNKNOWN);
    }
}
