package depthsweep.launch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import depthsweep.plan.KvTypes;
import depthsweep.plan.ServerTarget;
import depthsweep.server.dialect.Dialects;
import depthsweep.server.startup.StartupLog;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ServerCommandTest {
    private static final KvTypes Q8 = new KvTypes("q8_0", "q8_0");

    private static ServerCommand completeCommand(
            String commandLine, @Nullable KvTypes kv, Map<String, String> inheritedEnvironment) {
        LaunchRequest request = new LaunchRequest(
                new ServerTarget.Launched(List.of(commandLine.split(" ")), Map.of(), kv),
                4000,
                1024,
                1,
                Path.of("unused.log"),
                UnaryOperator.identity(),
                null);
        return new ServerCommand(request, inheritedEnvironment, "7", null, Set.of());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            llama-server -m a.gguf | q8_0 | -m a.gguf --host 127.0.0.1 --port 7 -np 1 -c 4096 -ctk q8_0 -ctv q8_0 -fa on --cache-ram 0 -lv 4
            llama-server --cache_type_k f16 --cache-type-v=f16 --port 80 -c 9 -fa off -cram 5 -v | q8_0 | -c 9 -fa off -cram 5 -v --host 127.0.0.1 --port 7 -np 1 -ctk q8_0 -ctv q8_0
            taskset -c 0 b/llama-server.exe -np 2 -ctk f32 | | -c 0 b/llama-server.exe -np 2 -ctk f32 --host 127.0.0.1 --port 7 -c 8192 -fa on --cache-ram 0 -lv 4
            vllm serve org/m --kv-cache-dtype=fp8 | bf16 | serve org/m --host 127.0.0.1 --port 7 --max-model-len 4000 --kv-cache-dtype bfloat16 --enable-prompt-tokens-details
            python -m sglang.launch_server | f16 | -m sglang.launch_server --host 127.0.0.1 --port 7 --context-length 4000 --kv-cache-dtype auto --enable-cache-report
            conda run -n vllm serve.py | | run -n vllm serve.py --port 7
            mlx_lm.server --model m | | --model m --port 7
            serve --listen=:{port} | | --listen=:7
            """)
    void addsOnlyMissingOptions(String commandLine, @Nullable String type, String expectedArguments) {
        List<String> words = completeCommand(commandLine, type == null ? null : new KvTypes(type, type), Map.of())
                .editor
                .getWords();
        assertThat(String.join(" ", words.subList(1, words.size()))).isEqualTo(expectedArguments);
    }

    @Test
    void readsOptionsFromEnvironment() {
        ServerCommand command = completeCommand(
                "llama-server",
                Q8,
                Map.of("LLAMA_ARG_CACHE_TYPE_K", "f32", "LLAMA_ARG_CTX_SIZE", "512", "LLAMA_API_KEY", "one,two"));
        assertThat(command.editor.getWords()).doesNotContain("-c");
        assertThat(command.editor.getEnvironment()).doesNotContainKey("LLAMA_ARG_CACHE_TYPE_K");
        assertThat(command.editor.getNotices()).singleElement().asString().contains("LLAMA_ARG_CACHE_TYPE_K");
        assertThat(command.findApiKey()).isEqualTo("one");
    }

    @Test
    void configuresOllamaThroughEnvironment() {
        ServerCommand command = completeCommand("ollama serve", Q8, Map.of("OLLAMA_KEEP_ALIVE", "1h"));
        assertThat(command.editor.getWords()).containsExactly("ollama", "serve");
        assertThat(command.addedEnvironment)
                .containsEntry("OLLAMA_HOST", "127.0.0.1:7")
                .containsEntry("OLLAMA_KV_CACHE_TYPE", "q8_0")
                .containsEntry("OLLAMA_FLASH_ATTENTION", "1")
                .doesNotContainKey("OLLAMA_KEEP_ALIVE");
    }

    @Test
    void rejectsSeparateKvTypesForVllm() {
        assertThatThrownBy(() -> completeCommand("vllm serve m", new KvTypes("q8_0", "f16"), Map.of()))
                .hasMessageContaining("one type for both K and V");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ValueError: Based on the available memory, the estimated maximum model length is 3000. | 2816
            max_model_len (4000) is greater than the derived max_model_len (max_position_embeddings=2000 or None) | 2000
            """)
    void usesContextThatVllmReports(String logLine, int context) {
        StartupLog startupLog = Dialects.createStartupLog();
        startupLog.parseLine(logLine);
        ContextSizeFitter contextFitter = new ContextSizeFitter(1024);
        assertThat(contextFitter.adjustContext(completeCommand("vllm serve m", null, Map.of()), startupLog, false))
                .isPresent();
        assertThat(contextFitter.getContextOverride()).isEqualTo(context);
    }
}
