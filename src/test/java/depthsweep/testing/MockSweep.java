package depthsweep.testing;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import depthsweep.metrics.Phase;
import depthsweep.metrics.ResultCell;
import depthsweep.metrics.VariantResult;
import depthsweep.samplelog.entry.Fault;
import depthsweep.samplelog.entry.Sample;
import depthsweep.samplelog.entry.SessionInfo;
import depthsweep.series.Metric;
import depthsweep.testing.CliRunner.CliResult;
import depthsweep.testing.MockServer.RecordedRequest;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;

/**
 * A completed sweep of a {@link SimulatedServer}. Expected values come from the configured speeds and the prompts that
 * the server received.
 */
public record MockSweep(
        MockServerConfig config, CliResult result, VariantResult variant, List<RecordedRequest> requests) {
    private static final double TOLERANCE_PERCENT = 0.1;

    /** Unless {@code flags} says otherwise, measures depths 0 and 2048 once with {@code --pp 1024}. */
    public static MockSweep of(Path directory, Consumer<MockServerConfig> configurer, String flags) {
        var config = new MockServerConfig();
        configurer.accept(config);
        var cli = new CliRunner(directory);
        SimulatedServer server = cli.simulateServer(config);
        String defaultFlags = (flags.contains("--depth") ? "" : " --depth 0 2048")
                + (flags.contains("--pp") ? "" : " --pp 1024")
                + (flags.contains("--runs") ? "" : " --runs 1");
        return of(cli, server, ("--out out --base-url " + SimulatedServer.URL + defaultFlags + " " + flags).strip());
    }

    /** Runs {@code commandLine}, whose output directory must be {@code out}. */
    public static MockSweep of(CliRunner cli, SimulatedServer server, String commandLine) {
        CliResult result = cli.run(commandLine);
        assertThat(cli.directory.resolve("out")).as(result.err()).exists();
        return new MockSweep(
                server.getConfig(), result, cli.readSweep("out").getVariants().getFirst(), server.getRequests());
    }

    public ResultCell getCell(int depth) {
        return variant.getCells().stream()
                .filter(cell -> cell.testCase().depth() == depth && !cell.contextLoad())
                .findFirst()
                .orElseThrow();
    }

    public MockSweep assertRatesMatchConfig() {
        return assertRatesMatchConfig(_ -> 0);
    }

    /** {@code biasMs} gives the known error of the client's estimate of a probe's prefill time. */
    public MockSweep assertRatesMatchConfig(ToDoubleFunction<RecordedRequest> biasMs) {
        result.assertExitStatus(0);
        assertThat(variant.getCells()).isNotEmpty();
        for (ResultCell cell : variant.getCells()) {
            assertPrefillRate(cell, biasMs);
            assertDecodeRate(cell);
        }
        return this;
    }

    /**
     * For configurations in which the client's estimate of the prefill time is inexact by design. It subtracts the time
     * of the last 1-token request, and assumes that this request's own work was one decode pass of the probe.
     */
    public MockSweep assertRatesMatchOverheadEstimate() {
        return assertRatesMatchConfig(probe -> {
            RecordedRequest baseline = requests.subList(0, requests.indexOf(probe)).reversed().stream()
                    .filter(request -> request.maxTokens() == 1)
                    .findFirst()
                    .orElseThrow();
            double baselineMs = baseline.startDelayMs() + Math.max(computePassMs(baseline), computePrefillMs(baseline));
            double estimateMs = probe.startDelayMs()
                    + computePrefillMs(probe)
                    - baselineMs
                    + Math.min(computePassMs(probe), baselineMs);
            int timedTokens = countProcessedTokens(probe) - (countProcessedTokens(baseline) - 1);
            return estimateMs * countProcessedTokens(probe) / timedTokens - computePrefillMs(probe);
        });
    }

    /** Also asserts the time to first token and the token counts. */
    public void assertPrefillRate(ResultCell cell) {
        assertPrefillRate(cell, _ -> 0);
    }

    public void assertPrefillRate(ResultCell cell, ToDoubleFunction<RecordedRequest> biasMs) {
        assertMean(
                cell,
                Phase.PREFILL,
                Metric.PP_PER_REQUEST,
                request -> countProcessedTokens(request)
                        * 1e3
                        / (computePrefillMs(request) + biasMs.applyAsDouble(request)));
        assertMean(cell, Phase.PREFILL, Metric.E2E_TTFT, this::computeTtftMs);
        listSamples(cell, Phase.PREFILL).forEach(this::assertCounts);
    }

    public void assertDecodeRate(ResultCell cell) {
        assertMean(cell, Phase.DECODE, Metric.TG_PER_REQUEST, request -> config.getDecodeRate(request.prompt().length));
        listSamples(cell, Phase.DECODE).forEach(this::assertCounts);
    }

    /** Asserts the derived speed of prefilling the whole prompt at {@code depth} from an empty cache. */
    public void assertColdPrefillRate(int depth) {
        ResultCell cell = getCell(depth);
        assertCloseTo(
                requireNonNull(cell.derivedColdMetrics().get(Metric.COLD_PP)).mean(),
                config.getPrefillRate(0, (int) Math.round(cell.promptTokens())));
    }

    public void assertCloseTo(double actual, double expected) {
        assertThat(actual).as(result::out).isCloseTo(expected, withinPercentage(TOLERANCE_PERCENT));
    }

    private void assertMean(
            ResultCell cell, Phase phase, Metric metric, ToDoubleFunction<RecordedRequest> expectedValue) {
        double actual = CliRunner.getMean(cell, metric);
        double expected = listSamples(cell, phase).stream()
                .map(this::findRequest)
                .mapToDouble(expectedValue)
                .average()
                .orElseThrow();
        assertThat(actual)
                .as("%s at %s in:%n%s", metric, cell.testCase(), result.out())
                .isCloseTo(expected, withinPercentage(TOLERANCE_PERCENT));
    }

    private void assertCounts(Sample sample) {
        RecordedRequest request = findRequest(sample);
        int depth = sample.testCase().depth();
        assertThat(sample.counts().prompt()).as("prompt tokens").isEqualTo(request.prompt().length);
        assertThat(requireNonNullElse(sample.counts().cached(), request.cachedTokens()))
                .as("cached tokens")
                .isEqualTo(request.cachedTokens());
        assertThat(sample.counts().generated())
                .as("generated tokens")
                .isEqualTo(countGeneratedTokens(request) + config.generatedCountError);
        // Only a prompt of token ids has an exact size. Text is within the documented 1%.
        double sizeTolerancePercent =
                request.body().path("prompt").isArray() || request.body().has("input_ids") ? 0 : 1;
        assertThat(request.prompt().length)
                .isCloseTo(depth + sample.testCase().pp(), withinPercentage(sizeTolerancePercent));
        if (depth > 0 && !variant.isCold() && config.blockSize == 1 && config.rollbackTokens == 0) {
            assertThat(request.cachedTokens()).isCloseTo(depth, withinPercentage(sizeTolerancePercent));
        }
    }

    private static List<Sample> listSamples(ResultCell cell, Phase phase) {
        return cell.getRuns(phase).stream().flatMap(List::stream).toList();
    }

    /** Concurrent clients' requests arrive at one instant, in the order of the clients. */
    public RecordedRequest findRequest(Sample sample) {
        List<RecordedRequest> batch = requests.stream()
                .filter(request ->
                        request.arrivalUnixMicros() == sample.timing().sentUnixMicros())
                .toList();
        return batch.get(
                batch.size() - sample.testCase().concurrency() + sample.id().client());
    }

    public static int countProcessedTokens(RecordedRequest request) {
        return request.prompt().length - request.cachedTokens();
    }

    private int countGeneratedTokens(RecordedRequest request) {
        return Math.min(request.maxTokens(), config.eosAfterTokens);
    }

    public double computePrefillMs(RecordedRequest request) {
        return config.getPrefillMs(request.cachedTokens(), countProcessedTokens(request));
    }

    private double computePassMs(RecordedRequest request) {
        return 1e3 / config.getDecodeRate(request.prompt().length);
    }

    private double computeTtftMs(RecordedRequest request) {
        int tokenCount = countGeneratedTokens(request);
        int firstChunkTokens = IntStream.range(1, tokenCount)
                .filter(token -> !config.buffered && config.endsChunk(token, tokenCount))
                .findFirst()
                .orElse(tokenCount);
        return request.startDelayMs() + computePrefillMs(request) + (firstChunkTokens - 1) * computePassMs(request);
    }

    /** Returns the faults of all samples, in order and with repetitions. */
    public List<Fault> getFaults() {
        return variant.getSamples().stream()
                .flatMap(sample -> sample.faults().stream())
                .toList();
    }

    public SessionInfo getSessionInfo() {
        return requireNonNull(variant.getSession());
    }
}
