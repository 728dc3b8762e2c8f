package depthsweep.cli;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import depthsweep.metrics.VariantResult;
import depthsweep.plan.Dialect;
import depthsweep.samplelog.entry.Sample;
import depthsweep.testing.CliRunner;
import depthsweep.testing.MockServerConfig;
import depthsweep.testing.SimulatedServer;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class DryRunTest {
    private static final String PROMPT_LINE = "{\"prompt\": \"a\"}\n";

    @TempDir
    Path directory;

    private CliRunner.CliResult runDry(String options) {
        return new CliRunner(directory).run("run --dry-run " + options);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            --pp 100 --tg 10 --runs 2                           | 1,500 prompt tokens and 60 generated
            --pp 100 --tg 10 --runs 2 --prompts five.jsonl      | 2,400 prompt tokens and 150 generated
            --pp 100 --tg 10 --runs 6 --prompts five.jsonl      | 2,700 prompt tokens and 180 generated
            --pp 100 200 --tg 10 20 --runs 1 --concurrency 1 2  | 6,100 prompt tokens and 370 generated
            --pp 100 200 --tg 10 20 --runs 1 --no-cache         | 5,300 prompt tokens and 130 generated
            """)
    void countsTokens(String options, String expected) throws IOException {
        Files.writeString(directory.resolve("five.jsonl"), PROMPT_LINE.repeat(5));

        assertThat(runDry("--depth 0 1000 " + options).assertExitStatus(0).out())
                .contains("about " + expected);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            --depth 500                        | 700 prompt tokens and 20 generated
            --depth 500 1000                   | 1,500 prompt tokens and 60 generated
            --depth 500 1000 --no-cache        | 4,600 prompt tokens and 60 generated
            --depth 500 1000 --concurrency 3 2 | 7,900 prompt tokens and 240 generated
            """)
    void countsDriftOnlyWithSeveralDepths(String options, String expected) {
        assertThat(runDry("--pp 100 --tg 10 --runs 2 " + options)
                        .assertExitStatus(0)
                        .out())
                .contains("about " + expected);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"--pp 512 --tg 16", "--pp 256 512 --tg 8 16 --no-cache", "--pp 512 --tg 8 --concurrency 1 2"})
    void estimatesTokenTotalsOfSweep(String sizeOptions) {
        String options = "--depth 0 2K 8K --runs 2 --out out " + sizeOptions;
        Matcher totals = Pattern.compile("about (\\d+) prompt tokens and (\\d+) generated")
                .matcher(runDry(options).assertExitStatus(0).out().replace(",", ""));
        assertThat(totals.find()).isTrue();

        var cli = new CliRunner(directory);
        var config = new MockServerConfig();
        config.dialect = Dialect.LLAMA_SERVER;
        cli.simulateServer(config);
        cli.run(options + " --base-url " + SimulatedServer.URL).assertExitStatus(0);
        VariantResult variant = cli.readSweep("out").getVariants().getFirst();
        int processedCount = variant.getSamples().stream()
                .mapToInt(sample -> requireNonNull(sample.counts().processed()))
                .sum();
        int generatedCount = variant.getSamples().stream()
                .filter(sample -> sample.role() != Sample.Role.FILL)
                .mapToInt(sample -> requireNonNull(sample.counts().generated()))
                .sum();

        // The estimate omits the probe suffixes, which each fill processes again.
        assertThat(processedCount).isCloseTo(Integer.parseInt(totals.group(1)), withinPercentage(3));
        assertThat(generatedCount).isEqualTo(Integer.parseInt(totals.group(2)));
    }

    @Test
    void countsBeyondTheRangeOfLongWithEveryListAtItsLimit() {
        String output = runDry("--depth 1-4K+1 --pp 1-4K+1 --tg 1-4K+1 --concurrency 1-256+1 --runs 10000 --no-cache")
                .assertExitStatus(0)
                .out();

        // 4096^3 combinations with a mean of 4097 prompt tokens, 10,000 times, for 1 + ... + 256 clients.
        BigInteger expected = BigInteger.valueOf(4096).pow(3).multiply(BigInteger.valueOf(4097L * 10_000 * 32_896));
        // Drift adds 10,000 prompts of 2 tokens.
        expected = expected.add(BigInteger.valueOf(20_000));
        assertThat(output).contains(String.format(Locale.ROOT, "about %,d prompt tokens", expected));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            --prompts missing.jsonl | no such file
            --corpus missing.txt    | no such file
            --prompts short.txt     | line 1 is not valid JSON
            --corpus short.txt      | has under 100 characters
            """)
    void reportsInvalidFileLikeRealRun(String options, String expected) throws IOException {
        Files.writeString(directory.resolve("short.txt"), "short");

        assertThat(runDry(options + " -- llama-server").assertExitStatus(2).err())
                .contains(expected)
                .isEqualTo(new CliRunner(directory)
                        .run("run " + options + " -- llama-server")
                        .assertExitStatus(2)
                        .err());
    }

    @Test
    void limitsPromptsToTheRunLimit() throws IOException {
        Files.writeString(directory.resolve("limit.jsonl"), PROMPT_LINE.repeat(10_000));
        Files.writeString(directory.resolve("over.jsonl"), PROMPT_LINE.repeat(10_001));
        Files.writeString(directory.resolve("wide.jsonl"), "{\"messages\": [" + "[],".repeat(500_000) + "\"a\"]}");

        assertThat(runDry("--prompts limit.jsonl").assertExitStatus(0).out()).contains("Prompts (10000)");
        assertThat(runDry("--prompts over.jsonl").assertExitStatus(2).err()).contains("more than 10000 prompts");
        assertThat(runDry("--prompts wide.jsonl").assertExitStatus(2).err()).contains("JSON tokens");
    }
}
