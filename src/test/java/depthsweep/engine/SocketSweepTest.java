package depthsweep.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import depthsweep.metrics.VariantResult;
import depthsweep.plan.Dialect;
import depthsweep.samplelog.entry.Fault;
import depthsweep.samplelog.entry.Sample;
import depthsweep.series.Metric;
import depthsweep.testing.CliRunner;
import depthsweep.testing.MockServer;
import depthsweep.testing.MockServerConfig;
import depthsweep.testing.MockServerConfig.InjectedFault;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Isolated;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Sweeps over real sockets in real time, for what simulation replaces: the JDK's HTTP client and the system clock. */
@Isolated
class SocketSweepTest {
    /** Allows for scheduling delays. {@link GroundTruthTest} asserts exact rates. */
    private static final double TOLERANCE_PERCENT = 20;

    private final MockServerConfig config = new MockServerConfig();

    @TempDir
    Path directory;

    private VariantResult runSweep(String flags) throws IOException {
        try (var server = new MockServer(config)) {
            var cli = new CliRunner(directory);
            cli.run("--out out --pp 1024 --runs 1 " + flags + " --base-url", server.getUrl())
                    .assertExitStatus(0);
            VariantResult variant = cli.readSweep("out").getVariants().getFirst();
            assertThat(variant.getCells()).singleElement().satisfies(cell -> {
                assertThat(CliRunner.getMean(cell, Metric.PP_PER_REQUEST))
                        .isCloseTo(config.pp, withinPercentage(TOLERANCE_PERCENT));
                assertThat(CliRunner.getMean(cell, Metric.TG_PER_REQUEST))
                        .isCloseTo(config.tg, withinPercentage(TOLERANCE_PERCENT));
            });
            return variant;
        }
    }

    @Test
    void measuresRatesIfServerClosesIdleConnections() throws IOException {
        config.closesIdleConnections = true;

        runSweep("--depth 512");
    }

    @Test
    void measuresConcurrentStreamsWithSplitCharacters() throws IOException {
        config.dialect = Dialect.LLAMA_SERVER;
        config.irregularFraming = true;

        assertThat(runSweep("--depth 0 --concurrency 3").getCells().getFirst().decodeWarnings())
                .isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"STALL, 1, STALLED", "CLOSED_WITHOUT_RESPONSE, 2, REQUEST_FAILED"})
    void retriesOnNewConnection(InjectedFault injectedFault, int faultCount, Fault expected) throws IOException {
        config.dialect = Dialect.LLAMA_SERVER;
        config.fault = injectedFault;
        config.faultMinPromptTokens = 1000;
        config.faultCount = faultCount;

        assertThat(runSweep("--depth 0 --timeout 1").getSamples())
                .flatMap(Sample::faults)
                .contains(expected);
    }
}
