package depthsweep.redact;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import depthsweep.plan.Settings;
import depthsweep.plan.parse.JsonFieldParser;
import depthsweep.plan.parse.OptionKey;
import depthsweep.plan.parse.OptionValue;
import depthsweep.testing.TestPlans;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PlanRedactorTest {
    private static List<String> splitCommand(String command) {
        return new OptionValue(List.of(command), "command", Path.of("")).splitCommand();
    }

    private static Settings redactSettings(OptionKey key, String value) {
        return new PlanRedactor().redactPlan(TestPlans.of(Map.of(key, value))).settings();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "llama-server -m m.gguf -ngl 99 -ctk q8_0 -ctv turbo3 --cache-ram 0 -fa on -a coder -n -1 --temp 0.6",
                "build/bin/llama-server -hf unsloth/Qwen3-30B-A3B-GGUF:Q4_K_M -ot 'blk\\.1[0-9]\\.ffn_.*=CPU' -ts 3,1",
                "llama-server --spec-type draft-mtp --rope-scaling yarn --rope-freq-base 10000000 -dev CUDA0,CUDA1 -sm row",
                "llama-server --chat-template-kwargs '{\"enable_thinking\": false, \"reasoning_effort\": \"minimal\"}'",
                "llama-server --override-kv qwen3.context_length=int:65536 --api-key-file keys --host 0.0.0.0 --numa isolate",
                "llama-server --mmproj '/models/My Models/mmproj.gguf' --lora 'C:\\Models\\a b\\l.gguf' --seed 4294967295",
                "env CUDA_VISIBLE_DEVICES=0,1 GGML_CUDA_NO_PINNED=1 HSA_OVERRIDE_GFX_VERSION=11.0.0 OMP_PLACES=cores srv",
                "env CUDA_VISIBLE_DEVICES=GPU-8932f937-d72c-4106-c12f-20bd9faed9f6 OLLAMA_HOST=127.0.0.1:{port} ollama serve",
                "vllm serve Qwen/Qwen3-8B --tool-call-parser hermes --quantization awq --max-num-batched-tokens 8192",
                "vllm serve gpt2 --speculative-config '{\"method\": \"ngram\", \"num_speculative_tokens\": 5}'",
                "python -m sglang.launch_server --model-path org/model --attention-backend flashinfer",
                "docker run --rm --gpus all -p {port}:8080 -v /models:/m -e HF_TOKEN ghcr.io/ggml-org/llama.cpp:server",
                "numactl --interleave=all taskset -c 0-7 llama-server --model-url https://a.test/m.gguf?download=true",
                "sh -c 'ulimit -l unlimited; exec llama-server -m m.gguf --api-key $KEY 2>&1'"
            })
    void keepsOrdinaryCommands(String command) {
        assertThat(new PlanRedactor().redactCommand(splitCommand(command))).isEqualTo(splitCommand(command));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            server --unheard-of swordfish -np 1     | server --unheard-of <secret: the server's --unheard-of> -np 1
            server --pin=1234                       | server --pin=<secret: the server's --pin>
            server --account 123456789012           | server --account <secret: the server's --account>
            server --rpc 192.168.1.5:50052          | server --rpc <secret: the server's --rpc>
            env SVC_USER=admin/swordfish server     | env SVC_USER=<secret: SVC_USER> server
            env ACCESS_CODE=482913 server           | env ACCESS_CODE=<secret: ACCESS_CODE> server
            ./wrapper.sh swordfish                  | ./wrapper.sh <secret: word 2 of the server's command>
            env FISH=swordfish server               | env FISH=<secret: FISH> server
            env A=redis://:p/w@db:6379/0 server     | env A=redis://<secret: the URL's user:password>@db:6379/0 server
            server -m s3://bucket/m?sig=swordfish   | server -m s3://bucket/m?<secret: the URL's query>
            server --backend me:swordfish@db        | server --backend <secret: the server's --backend>
            sh -c 'server --a swordfish; sync'      | sh -c server --a <secret: the server's --a>; sync
            """)
    void hidesUnknownValuesIdempotently(String command, String expected) {
        List<String> redacted = new PlanRedactor().redactCommand(splitCommand(command));

        assertThat(String.join(" ", redacted)).isEqualTo(expected);
        assertThat(new PlanRedactor().redactCommand(redacted)).isEqualTo(redacted);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "sync; echo 3 | sudo tee /proc/sys/vm/drop_caches >/dev/null",
                "curl -s -X POST 'http://localhost:8080/slots/0?action=erase' && sleep 2",
                "curl -H 'Content-Type: application/json' -H \"Authorization: Bearer $KEY\" localhost:8000/flush_cache",
                "sudo systemctl restart my-server"
            })
    void keepsOrdinaryPostRunCommands(String command) {
        assertThat(redactSettings(OptionKey.POST_RUN_CMD, command).cache().postRunCommand())
                .isEqualTo(command);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "echo swordfish | sudo -S true",
                "redis-cli -a swordfish flushall",
                "mysql -pswordfish",
                "curl -u me:swordfish localhost",
                "curl -d '{\"code\": \"swordfish\"}' localhost",
                "curl https://hooks.test/services/x7swordfishQ2b9Lm4",
                "FISH=\"swordfish and chips\" ./flush.sh",
                "ssh box \"flush 'swordfish'\"",
                "echo 'unclosed swordfish"
            })
    void hidesValuesInPostRunCommands(String command) {
        assertThat(requireNonNull(
                        redactSettings(OptionKey.POST_RUN_CMD, command).cache().postRunCommand()))
                .startsWith(command.substring(0, 4))
                .doesNotContain("swordfish");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "top_p=0.9,min_p=0.05,top_k=20,seed=4294967295,keep_alive=5m,presence_penalty=0.3333333333333333",
                "{\"chat_template_kwargs\": {\"enable_thinking\": false, \"reasoning_effort\": \"xhigh\"}}",
                "{\"stop\": [\"<|im_end|>\"], \"stop_token_ids\": [151645], \"samplers\": [\"top_k\"], \"grammar\": null}"
            })
    void keepsOrdinaryRequestFields(String fields) {
        assertThat(redactSettings(OptionKey.EXTRA_BODY, fields).sampling().extraBody())
                .isEqualTo(JsonFieldParser.parse(List.of(fields), "--extra-body"));
    }
}
