package depthsweep.redact;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import depthsweep.common.HomeDirectory;
import depthsweep.plan.Plan;
import depthsweep.plan.parse.OptionKey;
import depthsweep.redact.PlanRedactor.HiddenValue;
import depthsweep.samplelog.SampleLog;
import depthsweep.samplelog.entry.SweepHeader;
import depthsweep.testing.TestPlans;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.json.JsonMapper;

class SweepRedactorTest {
    private static final String HOME = HomeDirectory.PATH;

    private static Plan restorePlan(Plan storedPlan, UnaryOperator<String> prompt) {
        return PlanRestorer.restore(storedPlan, secret -> prompt.apply(secret.description()));
    }

    @TempDir
    Path directory;

    /** Uses a real sample log, which redacts the storable plan again. */
    private Plan storeAndReload(Plan plan) {
        SweepRedactor redactor = SweepRedactor.of(plan, Map.of());
        SampleLog.create(
                        directory,
                        new SweepHeader(
                                SweepHeader.CURRENT_FORMAT, "1", Instant.EPOCH, "x", redactor.getStorablePlan()),
                        redactor::redactForSampleLog)
                .close();
        return SampleLog.read(directory, _ -> {}).getHeader().plan();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "--api-key|hunter2-long",
                "--api-key=hunter2-long",
                "--api-key|first-of-two,hunter2-long",
                "--api-key|first-of-two|hunter2-long",
                "-hft|hunter2-long",
                "-e|HF_TOKEN=hunter2-long",
                "-c|exec server --hf-token 'hunter2-long' -np 1",
                "-c|curl -H \"Authorization: Bearer hunter2-long\"",
                "--model-url|https://me:hunter2-long@example.test/m.gguf"
            })
    void findsKeysInCommand(String words) {
        Plan plan = TestPlans.of(Map.of(), ("server|" + words).split("\\|"));
        assertThat(SweepRedactor.of(plan, Map.of()).redact("bad key:hunter2-long!"))
                .matches("bad key:<secret: [^>]+>!");
        assertThat(storeAndReload(plan).toString()).doesNotContain("hunter2");
    }

    @Test
    void findsOnlyKeysInEnvironmentAndBody() {
        Plan plan = TestPlans.of(
                Map.of(
                        OptionKey.EXTRA_BODY,
                        "{\"auth\": {\"apiKey\": \"body-secret\"}, \"eos_token\": \"end-of-text\"}"),
                "server",
                "--api-key-file",
                "the-keys.txt");
        SweepRedactor redactor = SweepRedactor.of(
                plan, Map.of("MY_TOKEN", "env-secret", "LANG", "de_DE.UTF-8", "OPENAI_API_KEY", "ollama"));
        assertThat(redactor.redact("env-secret body-secret end-of-text the-keys.txt de_DE.UTF-8"))
                .isEqualTo(
                        "<secret: MY_TOKEN> <secret: auth.apiKey in --extra-body> end-of-text the-keys.txt de_DE.UTF-8");
        assertThat(redactor.redact("ollama")).isEqualTo("ollama");
    }

    @ParameterizedTest
    @ValueSource(strings = {"key", "secret", "a", "1", "test"})
    void redactsShortKeyOnlyAfterCredentialName(String key) {
        SweepRedactor redactor = SweepRedactor.of(TestPlans.of(Map.of(OptionKey.API_KEY, key)), Map.of());
        String ordinary = "slot 1 ran a test of the secret latest keyboard";
        assertThat(redactor.redact(ordinary)).isEqualTo(ordinary);
        String redacted = redactor.redact("Bearer " + key + " and api_key=['" + key + "']");
        assertThat(redacted)
                .isEqualTo("Bearer <secret: --api-key> and api_key=['<secret: --api-key>']")
                .isEqualTo(redactor.redact(redacted));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            loading /home/someone/m.gguf           | loading ~/m.gguf
            file:///Users/someone/m.gguf           | file://~/m.gguf
            -m=C:\\Users\\Some One\\m.gguf         | -m=~\\m.gguf
            in c:\\\\users\\\\someone\\\\m.gguf    | in ~\\\\m.gguf
            /mnt/c/Users/someone/home/x            | ~/home/x
            /srv/home/models and /rootless         | /srv/home/models and /rootless
            """)
    void redactsAnyHomeDirectory(String text, String expected) {
        SweepRedactor redactor = SweepRedactor.of(TestPlans.of(Map.of()), Map.of());
        assertThat(redactor.redact(text)).isEqualTo(expected).isEqualTo(redactor.redact(expected));
    }

    @Test
    void restoresCommandWithOnePromptPerSecret() {
        Plan plan = TestPlans.of(
                Map.of(OptionKey.KV, "f16 q8_0", OptionKey.API_KEY, "p$1"),
                "server",
                "-m",
                HOME + "/m.gguf",
                "/home/someone-else/d.gguf",
                "--grammar",
                "a ~/b",
                "--api-key",
                "p$1");
        Plan storedPlan = storeAndReload(plan);
        assertThat(storedPlan.toString()).doesNotContain(HOME + "/", "someone-else", "p$1");
        List<String> prompts = new ArrayList<>();
        assertThat(restorePlan(storedPlan, description -> {
                    prompts.add(description);
                    return description.equals("--api-key") ? "p$1" : "/home/someone-else";
                }))
                .isEqualTo(plan);
        assertThat(prompts).hasSize(2);
    }

    @Test
    void hidesRandomKeysUnderRandomNamesAndRestoresThem() {
        var random = new Random(10);
        for (int trial = 0; trial < 500; trial++) {
            String name = generateName(random);
            String key = generateKey(random);
            String url = "redis://user:" + key + "@cache.test:6379/0";
            List<Plan> plans = List.of(
                    TestPlans.of(Map.of(), "server", "--" + name, key),
                    TestPlans.of(Map.of(), "server", "--" + name + "=" + key),
                    TestPlans.of(Map.of(), "env", name + "=" + key, "server"),
                    TestPlans.of(Map.of(), "./wrapper.sh", key),
                    TestPlans.of(Map.of(), "sh", "-c", name + "='" + key + "' exec server"),
                    TestPlans.of(Map.of(), "server", "--" + name, url),
                    TestPlans.of(Map.of(), "server", "--config", "{\"" + name + "\": \"" + key + "\"}"),
                    TestPlans.of(Map.of(OptionKey.EXTRA_BODY, "{\"a\": [{\"" + name + "\": \"" + key + "\"}]}")),
                    TestPlans.of(Map.of(OptionKey.POST_RUN_CMD, "curl -H \"" + name + ": " + key + "\" localhost")),
                    TestPlans.of(Map.of(OptionKey.POST_RUN_CMD, "curl 'https://a.test/?" + name + "=" + key + "'")));
            Plan plan = plans.get(trial % plans.size());
            SweepRedactor redactor = SweepRedactor.of(plan, Map.of());
            String fragment = key.substring(key.length() - 12, key.length() - 2);
            String echo = "error: rejected " + key + ".";

            assertThat(redactor.getStorablePlan().toString()).doesNotContain(fragment);
            assertThat(redactor.redact(echo)).as("%s", plan.variants()).doesNotContain(fragment);
            assertThat(SweepRedactor.of(TestPlans.of(Map.of(), "server"), Map.of(name, key))
                            .redact(echo))
                    .doesNotContain(fragment);
            Map<String, String> answers = redactor.getPlanRedactor().getHiddenValues().stream()
                    .collect(Collectors.toMap(HiddenValue::description, HiddenValue::value));
            assertThat(restorePlan(redactor.getStorablePlan(), description -> requireNonNull(answers.get(description))))
                    .isEqualTo(plan);
        }
    }

    /** Random letters, or words that include the prefixes and suffixes of known settings. */
    private static String generateName(Random random) {
        List<String> words = List.of("GGML", "CUDA", "vendor", "LICENSE", "session", "MODE", "type", "ID", "FILE", "2");
        return random.nextBoolean()
                ? generateText(random, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ", 4 + random.nextInt(12))
                : words.get(random.nextInt(words.size())) + "_" + words.get(random.nextInt(words.size()));
    }

    private static String generateKey(Random random) {
        byte[] bytes = new byte[16 + random.nextInt(24)];
        random.nextBytes(bytes);
        return switch (random.nextInt(6)) {
            case 0 -> HexFormat.of().formatHex(bytes);
            case 1 -> Base64.getEncoder().encodeToString(bytes);
            case 2 -> "sk-" + Base64.getUrlEncoder().withoutPadding().encodeToString(bytes);
            case 3 -> UUID.nameUUIDFromBytes(bytes).toString();
            case 4 -> generateText(random, "abcdefghijklmnopqrstuvwxyz", bytes.length);
            default -> generateText(random, "0123456789", bytes.length);
        };
    }

    private static String generateText(Random random, String alphabet, int length) {
        return random.ints(length, 0, alphabet.length())
                .mapToObj(index -> alphabet.substring(index, index + 1))
                .collect(Collectors.joining());
    }

    @Test
    void restoresNumbersAndFieldNamesWithTheirTypes() {
        Plan plan =
                TestPlans.of(Map.of(OptionKey.EXTRA_BODY, "{\"pin\": 4321, \"grants\": {\"k7Qx2Vb9Lm4Zp8Rt\": true}}"));
        Plan storedPlan = storeAndReload(plan);
        assertThat(storedPlan.settings().sampling().extraBody().toString()).doesNotContain("4321", "k7Qx");

        Plan restored =
                restorePlan(storedPlan, description -> description.contains("pin") ? "4321" : "k7Qx2Vb9Lm4Zp8Rt");

        assertThat(JsonMapper.shared()
                        .writeValueAsString(restored.settings().sampling().extraBody()))
                .isEqualTo("{\"pin\":4321,\"grants\":{\"k7Qx2Vb9Lm4Zp8Rt\":true}}");
        assertThatThrownBy(() -> restorePlan(storedPlan, _ -> "text")).hasMessageContaining("is not a number");
    }

    @Test
    void identifiesServerApiKeyAmongSeveralSecrets() {
        Plan plan = TestPlans.of(Map.of(), "env", "OTHER_API_KEY=first-secret", "server", "--api-key", "second-secret");

        assertThat(PlanRestorer.listMissingSecrets(storeAndReload(plan)))
                .filteredOn(PlanRestorer.MissingSecret::isServerApiKey)
                .map(PlanRestorer.MissingSecret::description)
                .containsExactly("the server's --api-key");
    }

    @Test
    void restoresFormat1Placeholders() {
        Plan storedPlan = TestPlans.of(
                Map.of(
                        OptionKey.EXTRA_BODY,
                        "auth=<secret: auth>",
                        OptionKey.POST_RUN_CMD,
                        "curl -H 'Authorization: Bearer <secret: auth>'"),
                "~{home}/server",
                "--api-key=<secret: --api-key>");

        assertThat(restorePlan(storedPlan, description -> description.equals("auth") ? "first" : "second"))
                .isEqualTo(TestPlans.of(
                        Map.of(
                                OptionKey.EXTRA_BODY,
                                "auth=first",
                                OptionKey.POST_RUN_CMD,
                                "curl -H 'Authorization: Bearer first'"),
                        HOME + "/server",
                        "--api-key=second"));
    }

    @Test
    void preservesOtherTextThatContainsHiddenWord() {
        Plan plan = TestPlans.of(
                Map.of(OptionKey.KV, "f16 q8_0"),
                "server",
                "-m",
                "Qwen3-8B.gguf",
                "--password",
                "f16",
                "--tier",
                "abc");
        SweepRedactor redactor = SweepRedactor.of(
                plan, Map.of("LLM", "Qwen3-8B", "TEAM", "research", "NO_PROXY", "localhost,127.0.0.1,.corp.test"));

        assertThat(List.of("f16", "Qwen3-8B", "research-7b", "8e9cabc0f16815d3", "K (f16) on 127.0.0.1", "abc"))
                .allSatisfy(
                        text -> assertThat(redactor.redactForSampleLog(text)).isEqualTo(text));
        assertThat(redactor.redact("--password f16 --tier=abc for research."))
                .isEqualTo("--password <secret: the server's --password> --tier=<secret: the server's --tier>"
                        + " for <secret: TEAM>.");
    }

    @Test
    void redactsCredentialRepeatedInLabel() {
        String key = "k7Qx2Vb9Lm4Zp8Rt";
        Plan plan = TestPlans.of(Map.of(OptionKey.API_KEY, key, OptionKey.LABEL, "with " + key));

        assertThat(storeAndReload(plan).variants().getFirst().name())
                .isEqualTo("with <secret: --api-key>")
                .isEqualTo(SweepRedactor.of(plan, Map.of()).redactForSampleLog("with " + key));
    }

    @Test
    void keepsRemoteHostOnlyInPlan() {
        Plan plan = TestPlans.of(Map.of(OptionKey.BASE_URL, "https://me:p%40ss@gpu.example.test/v1?sig=abc"));
        assertThat(SweepRedactor.of(plan, Map.of()).redact("Cannot reach gpu.example.test:443 as Basic bWU6cEBzcw=="))
                .doesNotContain("example", "bWU6");
        Plan storedPlan = storeAndReload(plan);
        assertThat(storedPlan.toString()).contains("gpu.example.test").doesNotContain("p%40ss", "abc");
        assertThat(restorePlan(storedPlan, description -> description.contains("query") ? "sig=abc" : "me:p%40ss"))
                .isEqualTo(plan);
    }
}
