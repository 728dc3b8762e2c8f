package depthsweep.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import depthsweep.app.Invocation;
import depthsweep.app.OutputOptions;
import depthsweep.app.RunOptions;
import depthsweep.common.HomeDirectory;
import depthsweep.common.UserException;
import depthsweep.plan.Depth;
import depthsweep.plan.KvTypes;
import depthsweep.plan.LatencyMode;
import depthsweep.plan.Plan;
import depthsweep.plan.ServerTarget;
import depthsweep.plan.Settings;
import depthsweep.plan.Variant;
import depthsweep.report.ReportOptions;
import depthsweep.report.export.OutputFormat;
import depthsweep.server.http.Transport;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RunOptionsTest {
    @TempDir
    Path directory;

    private final ByteArrayOutputStream err = new ByteArrayOutputStream();

    private RunOptions parse(String... arguments) {
        var stream = new PrintStream(err, true, UTF_8);
        var invocation = new Invocation(
                InputStream.nullInputStream(),
                stream,
                stream,
                Map.of("SECRET", "hidden"),
                directory,
                false,
                Transport.SYSTEM);
        return RunCommand.parse(List.of(arguments), invocation, invocation::printMessage)
                .sweep()
                .options();
    }

    private Plan parseCommandLine(String line) {
        return parse(line.split(" ")).plan();
    }

    private Plan parsePlanFile(String yaml, String... options) throws IOException {
        Files.writeString(directory.resolve("plan.yaml"), yaml);
        return parse(Stream.concat(Stream.of("plan.yaml"), Stream.of(options)).toArray(String[]::new))
                .plan();
    }

    private static List<String> listVariantNames(Plan plan) {
        return plan.variants().stream().map(Variant::name).toList();
    }

    private static ServerTarget.Launched getLaunchedTarget(Plan plan, int index) {
        return (ServerTarget.Launched) plan.variants().get(index).target();
    }

    @Test
    void usesAllDepthsAndLocalServerByDefault() {
        Plan plan = parse().plan();
        assertThat(plan.settings().grid().depths()).hasSize(65).endsWith(new Depth(262_144, true));
        assertThat(plan.settings())
                .extracting(
                        settings -> settings.grid().pp(),
                        settings -> settings.grid().tg(),
                        settings -> settings.grid().runs(),
                        settings -> settings.sampling().temperature(),
                        settings -> settings.execution().warmUp())
                .containsExactly(List.of(2048), List.of(32), 3, 0.7, true);
        assertThat(plan.variants())
                .containsExactly(new Variant(
                        "",
                        new ServerTarget.Running("http://127.0.0.1:8080", false),
                        null,
                        null,
                        null,
                        null,
                        null,
                        null));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            8K,0 4096          | 0 4096 8192
            0-10K+4K           | 0 4096 8192
            0 1k-8k*2          | 0 1024 2048 4096 8192
            100-250*1.5 1.5K   | 100 150 225 1536
            1M                 | 1048576
            """)
    void readsDepths(String text, String expected) {
        assertThat(parseCommandLine("--depth " + text).settings().grid().depths().stream()
                        .map(depth -> "" + depth.tokens()))
                .containsExactly(expected.split(" "));
    }

    @Test
    void marksOnlyRangeDepthsAsTrimmable() {
        assertThat(parseCommandLine("--depth 4K 0-8K+4K").settings().grid().depths())
                .containsExactly(new Depth(0, true), new Depth(4096, false), new Depth(8192, true));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            --depth 8K-4K+1K                | is descending
            --depth 0-8K                    | needs a step
            --depth 0-8K+0                  | above 0
            --depth 0-8K*2                  | a start above 0
            --depth 0-16M+1                 | limit of 4096
            --depth 4,096                   | thousands separator
            --depth -1                      | not an integer
            --depth 99999999999             | from 0 to
            --depth 0 plan.yaml             | before the flags
            --runs 0                        | from 1
            --temperature NaN               | not a number
            --timeout 0                     | would time out
            --dept 0                        | Did you mean --depth?
            --server olama                  | Did you mean ollama?
            --format jsno                   | Did you mean json?
            --kv f16                        | needs a server command
            --kv a/b/c -- server            | not a KV type
            --kv f16 --                     | program is missing
            --base-url h:1 -- server        | only one of them
            --base-url ftp://h              | not an http
            --kv f16 q8_0 --baseline x -- s | Choose from f16, q8_0
            --name ../x                     | cannot name a directory
            --name NUL                      | cannot name a directory
            --label ../x                    | cannot name a variant
            --extra-body max_tokens=5       | set by the sweep
            --extra-body oops               | key=value
            --no-cache --snapshots s        | no cache to restore
            llama-server                    | goes after --
            """)
    void rejectsInvalidOptions(String line, String expectedMessage) {
        assertThatThrownBy(() -> parseCommandLine(line))
                .isInstanceOf(UserException.class)
                .hasMessageContaining(expectedMessage);
    }

    @ParameterizedTest
    @CsvSource({
        "localhost:8000, http://localhost:8000",
        "http://localhost:8000/v1/, http://localhost:8000",
        "HTTPS://u:p@example.test/api/v1/chat/completions?k=1, https://u:p@example.test/api?k=1",
        "[::1]:80/v1, http://[::1]:80"
    })
    void readsBaseUrls(String text, String expectedUrl) {
        assertThat(parseCommandLine("--base-url " + text).variants().getFirst().target())
                .isEqualTo(new ServerTarget.Running(expectedUrl, true));
    }

    @Test
    void startsTheCommandOncePerKvType() {
        Plan plan = parseCommandLine("--kv f16 q8_0/turbo2 f16 -- llama-server -m ${m} --depth");
        assertThat(listVariantNames(plan)).containsExactly("f16", "q8_0/turbo2", "f16-2");
        assertThat(getLaunchedTarget(plan, 1))
                .isEqualTo(new ServerTarget.Launched(
                        List.of("llama-server", "-m", "${m}", "--depth"), Map.of(), new KvTypes("q8_0", "turbo2")));
    }

    @Test
    void acceptsLlamaBenchyCommandLine() {
        RunOptions options = parse(
                ("--base-url http://localhost:8000/v1 --api-key EMPTY --model org/m --served-model-name m --tokenizer org/m"
                                + " --pp 512 2048 --tg 32 --depth 0 4096 --concurrency 1 2 --runs 9 --runs 2 --latency-mode generation --exact-tg --skip-coherence"
                                + " --adapt-prompt --no-adapt-prompt --no-warmup --enable-prefix-caching --post-run-cmd clear --book-url https://example.test/b.txt"
                                + " --extra-body a=1,b:x,c=[1,2] --extra-body {\"d\":{\"e\":false}} --format json --save-result r.json --emit-progress -"
                                + " --no-results-on-fail --save-total-throughput-timeseries --save-all-throughput-timeseries")
                        .split(" "));
        assertThat(options.plan().settings())
                .isEqualTo(new Settings(
                        new Settings.Grid(
                                List.of(new Depth(0, false), new Depth(4096, false)),
                                List.of(512, 2048),
                                List.of(32),
                                List.of(1, 2),
                                2,
                                true),
                        new Settings.Sampling(
                                42, 0.7, Map.of("a", 1, "b", "x", "c", List.of(1, 2), "d", Map.of("e", false))),
                        new Settings.TextSource("https://example.test/b.txt", null),
                        new Settings.CachePolicy(true, "clear", null),
                        new Settings.Execution(LatencyMode.GENERATION, false, null, 0, true),
                        false,
                        null));
        assertThat(options.plan().variants().getFirst().apiKey()).isNull();
        assertThat(options.emitProgress()).isEqualTo("-");
        assertThat(options.output())
                .isEqualTo(new OutputOptions(
                        OutputFormat.JSON,
                        directory.resolve("r.json"),
                        new ReportOptions(true, true, null, null, null, Map.of())));
        assertThat(err.toString(UTF_8)).contains("--tokenizer has no effect", "measured cold");
    }

    @Test
    void buildsSamePlanFromFileAndOptions() throws IOException {
        assertThat(parsePlanFile("""
                name: night
                depth: [0, 1K-4K*2]
                cool_down: 1m
                fidelity: yes
                corpus: book.txt
                extra-body: {top_k: 5, stop: [a]}
                kv: f16 q8_0
                command: server -m 'C:\\models\\m.gguf'
                """))
                .isEqualTo(
                        parseCommandLine(
                                "--name night --depth 0 1K-4K*2 --cool-down 60 --fidelity --corpus book.txt --extra-body top_k=5,stop=[\"a\"] --kv f16,q8_0 -- server -m C:\\models\\m.gguf"))
                .extracting(plan -> plan.settings().text().corpus())
                .isEqualTo(directory.resolve("book.txt").toString());
    }

    @Test
    void expandsVariantsByMatrix() throws IOException {
        Plan plan = parsePlanFile("""
                command: server -m ${model}
                variants:
                  plain:
                  fast: {args: "--draft 'a b'"}
                matrix:
                  model: [/models/small one.gguf, big.gguf]
                  -ub: [1.10, 512]
                  env.THREADS: 4
                  kv: [f16, q8_0]
                """);
        assertThat(listVariantNames(plan))
                .hasSize(16)
                .startsWith("plain small one ub=1.10 f16", "plain small one ub=1.10 q8_0")
                .endsWith("fast big ub=512 q8_0");
        assertThat(getLaunchedTarget(plan, 8))
                .isEqualTo(new ServerTarget.Launched(
                        List.of("server", "-m", "/models/small one.gguf", "--draft", "a b", "-ub", "1.10"),
                        Map.of("THREADS", "4"),
                        new KvTypes("f16", "f16")));
    }

    @Test
    void replacesPlanValuesWithOptions() throws IOException {
        Plan plan = parsePlanFile(
                "runs: 9\ntg: 64\ncommand: s ${m}\nmatrix: {kv: [f16, q8_0], m: [a, b, c]}",
                "--runs",
                "1",
                "--kv",
                "q4_0",
                "q5_0",
                "--set",
                "m=z");
        assertThat(plan.settings())
                .extracting(
                        settings -> settings.grid().runs(),
                        settings -> settings.grid().tg())
                .containsExactly(1, List.of(64));
        assertThat(listVariantNames(plan)).containsExactly("q4_0", "q5_0");
        assertThat(getLaunchedTarget(plan, 0).command()).containsExactly("s", "z");
    }

    @Test
    void disablesEnvironmentApiKeyForPlanUrl() throws IOException {
        Plan plan = parsePlanFile(
                "command: s\nkv: f16\nvariants: [{name: here}, {name: there, base-url: 'example.test:1'}]");
        assertThat(plan.variants().get(1).target()).isEqualTo(new ServerTarget.Running("http://example.test:1", false));
        assertThat(getLaunchedTarget(plan, 0).kv()).hasToString("f16");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            runs: 1;dpeth: 0                               | line 2: unknown key 'dpeth'. Did you mean depth?
            runs: 1;;runs: 2                               | line 3: 'runs' is given twice
            pp: 1;runs: many                               | line 2, runs: 'many'
            runs: [1, 2]                                   | takes a single value
            runs:                                          | has no value
            pp: 1;runs: a: b                               | line 2: not valid YAML
            pp: &a 1;tg: *a                                | aliases are not supported
            pp: 1;---;tg: 2                                | second document
            - a                                            | key: value
            `# nothing`                                    | is empty
            api-key: ${SECRET}                             | cannot read the environment
            command: s "a                                  | never closed
            command: s;matrix: {model: [a, b]}             | nothing in the plan uses
            variants: [{name: a, runs: 1}]                 | same for every variant
            variants: [{name: a}, {name: A}]               | two variants are named
            variants: [{label: a}]                         | has no name
            pp: [[[[[[[[[[[[[[[[[[1]]]]]]]]]]]]]]]]]]      | limit of 16
            """)
    void rejectsInvalidPlans(String lines, String expectedMessage) {
        assertThatThrownBy(() -> parsePlanFile(lines.replace(';', '\n')))
                .isInstanceOf(UserException.class)
                .hasMessageContaining(expectedMessage);
    }

    @Test
    void rejectsPlansOverLimits() {
        String axes =
                IntStream.range(0, 60).mapToObj(i -> "  -f" + i + ": [1, 2]\n").collect(Collectors.joining());
        assertThatThrownBy(() -> parsePlanFile("command: s\nmatrix:\n" + axes))
                .hasMessageContaining("limit of 256 variants");
        assertThatThrownBy(() -> parsePlanFile("#\n".repeat(600_000))).hasMessageContaining("limit of 1 MiB");
    }

    @Test
    void readsUtf16PlanWithCrlf() throws IOException {
        Files.writeString(directory.resolve("plan.yaml"), "\uFEFFRuns: 7\r\n", StandardCharsets.UTF_16LE);
        assertThat(parseCommandLine("plan.yaml").settings().grid().runs()).isEqualTo(7);
    }

    @ParameterizedTest
    @CsvSource({"turbo-kv, f16 turbo3 turbo2", "two-builds, before after", "speculation, plain speculative"})
    void loadsTheShippedPlans(String name, String variants) {
        Plan plan = parse(Path.of("sweeps", name + ".yaml").toAbsolutePath().toString(), "--set", "model=mine.gguf")
                .plan();
        assertThat(listVariantNames(plan)).containsExactly(variants.split(" "));
        assertThat(getLaunchedTarget(plan, 1).command()).containsSequence("-m", "mine.gguf");
    }

    @Test
    void expandsLeadingTildeInCommand() {
        assertThat(getLaunchedTarget(parseCommandLine("-- ~/llama-server -m a~/b"), 0)
                        .command())
                .containsExactly(HomeDirectory.PATH + "/llama-server", "-m", "a~/b");
    }
}
