package depthsweep.engine;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import depthsweep.metrics.ResultCell;
import depthsweep.metrics.VariantResult;
import depthsweep.plan.Dialect;
import depthsweep.report.text.NoteFormatter;
import depthsweep.samplelog.entry.Fault;
import depthsweep.samplelog.entry.Sample;
import depthsweep.series.Metric;
import depthsweep.testing.CliRunner;
import depthsweep.testing.MockServerConfig;
import depthsweep.testing.MockServerConfig.InjectedFault;
import depthsweep.testing.MockSweep;
import depthsweep.testing.SimulatedServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The options that change what a sweep sends, subtracts or prints, and the drift measurement. */
class SweepOptionsTest {
    @TempDir
    Path directory;

    /** Every attempt at the first probe of depth 1024 fails, and nothing else does. */
    private static void failSecondDepth(MockServerConfig config) {
        config.dialect = Dialect.LLAMA_SERVER;
        config.fault = InjectedFault.ERROR_IN_200;
        config.faultMinPromptTokens = 2000;
        config.faultCount = 3;
    }

    @ParameterizedTest
    @CsvSource({"0.8, true", "1.1, true", "0.98, false"})
    void computesDriftFromRepeatedFirstDepth(double speedRatio, boolean isReported) {
        var config = new MockServerConfig();
        var cli = new CliRunner(directory);
        SimulatedServer server = cli.simulateServer(config);
        // The third cool-down precedes the drift measurement.
        server.schedule(Duration.ofSeconds(250), () -> config.tg *= speedRatio);

        MockSweep sweep = MockSweep.of(
                cli,
                server,
                "--out out --depth 0 1K --pp 512 --runs 2 --cool-down 100 --base-url " + SimulatedServer.URL);

        VariantResult.Drift drift = requireNonNull(sweep.variant().computeDrift());
        assertThat(drift.depth()).isZero();
        assertThat(drift.change()).isCloseTo(speedRatio - 1, within(1e-4));
        assertThat(sweep.result().assertExitStatus(0).out().contains("Drift")).isEqualTo(isReported);
        sweep.assertCloseTo(CliRunner.getMean(sweep.getCell(0), Metric.TG), 200);
    }

    @Test
    void measuresNextDepthAfterFailureByDefault() {
        MockSweep sweep = MockSweep.of(directory, SweepOptionsTest::failSecondDepth, "--depth 0 1K 2K");

        assertThat(sweep.result().assertExitStatus(1).out()).contains("pp1024 @ d2048");
        assertThat(sweep.variant().getCells()).map(ResultCell::hasSpeed).containsExactly(true, false, true);
        sweep.assertPrefillRate(sweep.getCell(2048));
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void skipsLaterDepthsAndVariantsOnlyWithExitOnFirstFail(boolean exitsOnFirstFail) throws IOException {
        Files.writeString(directory.resolve("plan.yaml"), """
                base-url: %s
                variants:
                  - name: first
                  - name: second
                """.formatted(SimulatedServer.URL));
        var config = new MockServerConfig();
        failSecondDepth(config);
        var cli = new CliRunner(directory);
        cli.simulateServer(config);

        cli.run("run plan.yaml --out out --depth 0 1K 2K --pp 1024 --runs 1"
                        + (exitsOnFirstFail ? " --exit-on-first-fail" : ""))
                .assertExitStatus(1);

        assertThat(cli.readSweep("out").getVariants())
                .map(variant -> variant.getCells().size())
                .isEqualTo(exitsOnFirstFail ? List.of(2, 0) : List.of(3, 3));
    }

    @Test
    void storesSamplesButPrintsNothingWithNoResultsOnFail() {
        MockSweep sweep = MockSweep.of(
                directory,
                SweepOptionsTest::failSecondDepth,
                "--depth 0 1K 2K --no-results-on-fail --save-result table.md");

        assertThat(sweep.result().assertExitStatus(1).out()).isEmpty();
        assertThat(directory.resolve("table.md")).doesNotExist();
        sweep.assertPrefillRate(sweep.getCell(0));
    }

    @Test
    void printsResultsOfSuccessfulSweepWithNoResultsOnFail() {
        MockSweep sweep = MockSweep.of(directory, _ -> {}, "--depth 0 --no-results-on-fail");

        assertThat(sweep.result().assertExitStatus(0).out()).contains("pp1024");
    }

    @Test
    void includesOverheadInPrefillTimeWithLatencyModeNone() {
        MockSweep sweep = MockSweep.of(directory, config -> config.overheadMs = 100, "--latency-mode none");

        sweep.assertRatesMatchConfig(_ -> sweep.config().overheadMs);
        assertThat(sweep.getSessionInfo().latencyMs()).isNull();
    }

    @Test
    void measuresContextRowsWithEnablePrefixCaching() {
        MockSweep sweep = MockSweep.of(
                directory,
                config -> {
                    config.dialect = Dialect.LLAMA_SERVER;
                    config.halvingDepth = 4096;
                },
                "--depth 2048 --enable-prefix-caching");

        assertThat(sweep.result().assertExitStatus(0).out()).contains("ctx_pp @ d2048", "ctx_tg @ d2048");
        ResultCell context = sweep.variant().getCells().getFirst();
        sweep.assertCloseTo(
                CliRunner.getMean(context, Metric.PP), sweep.config().getPrefillRate(0, 2048));
        sweep.assertCloseTo(
                CliRunner.getMean(context, Metric.TG), sweep.config().getDecodeRate(2048));
        sweep.assertPrefillRate(sweep.getCell(2048));
    }

    @ParameterizedTest
    @CsvSource({"1, 1, 0", "1000, 6, 1"})
    void retriesFailedFillWithEnablePrefixCaching(int faultCount, int expectedFailureCount, int expectedStatus) {
        MockSweep sweep = MockSweep.of(
                directory,
                config -> {
                    config.dialect = Dialect.LLAMA_SERVER;
                    config.fault = InjectedFault.ERROR_IN_200;
                    config.injectsFaultIntoFills = true;
                    config.faultMinPromptTokens = 2048;
                    config.faultCount = faultCount;
                },
                "--enable-prefix-caching");

        assertThat(sweep.result().assertExitStatus(expectedStatus).out())
                .contains(NoteFormatter.describe(Fault.STREAM_ERROR));
        assertThat(sweep.variant().getSamples())
                .filteredOn(sample -> !sample.isValid())
                .hasSize(expectedFailureCount)
                .allMatch(sample -> sample.role() == Sample.Role.FILL);
        sweep.assertPrefillRate(sweep.getCell(0));
        if (expectedStatus == 0) {
            sweep.assertPrefillRate(sweep.getCell(2048));
            // The retry found the prefix in the cache, so no request timed its prefill.
            assertThat(sweep.variant().getCells().get(1).metrics())
                    .containsKey(Metric.TG)
                    .doesNotContainKey(Metric.PP);
        } else {
            assertThat(sweep.variant().getCells())
                    .filteredOn(ResultCell::hasSpeed)
                    .hasSize(1);
        }
    }
}
