package depthsweep.engine;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import depthsweep.plan.Dialect;
import depthsweep.report.text.NoteFormatter;
import depthsweep.samplelog.entry.Fault;
import depthsweep.series.CellWarning;
import depthsweep.series.Metric;
import depthsweep.testing.CliRunner;
import depthsweep.testing.MockServerConfig;
import depthsweep.testing.MockSweep;
import java.nio.file.Path;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Servers that stall, or report wrong times or counts: each metric is correct or omitted. */
class CrossCheckTest {
    @TempDir
    Path directory;

    private MockSweep runSweep(String flags, Consumer<MockServerConfig> configurer) {
        return MockSweep.of(directory, configurer, flags);
    }

    @ParameterizedTest
    @CsvSource({"1, true", "0.3, false"})
    void measuresPrefillOnClientIfServerTimeIsWrong(double reportedFraction, boolean includesDecode) {
        runSweep("--depth 1024", config -> {
                    config.dialect = Dialect.LLAMA_SERVER;
                    config.reportedPrefillFraction = reportedFraction;
                    config.reportsDecodeAsPrefill = includesDecode;
                })
                .assertRatesMatchConfig();
    }

    @ParameterizedTest
    @EnumSource(names = {"OPENAI", "OLLAMA"})
    void subtractsRollbackThatNoCountReports(Dialect dialect) {
        runSweep("--depth 2048 --runs 2", config -> {
                    config.dialect = dialect;
                    config.reportsCached = false;
                    config.rollbackTokens = 500;
                })
                .assertRatesMatchOverheadEstimate();
    }

    @Test
    void omitsPpIfOnlyProbesMissPartOfCache() {
        MockSweep sweep = runSweep("--depth 2048 --runs 2", config -> {
            config.reportsCached = false;
            config.stallMinPromptTokens = 3000;
            config.prefillStallMs = 90;
            config.rollbackTokens = 350;
            config.rollbackThreshold = 100;
        });

        assertThat(sweep.getCell(2048).metrics()).doesNotContainKeys(Metric.PP, Metric.EST_PPT);
        assertThat(sweep.getFaults()).contains(Fault.PARTIAL_HIT);
        sweep.assertDecodeRate(sweep.getCell(2048));
    }

    @Test
    void omitsTgIfCountIsBelowChunkCount() {
        MockSweep sweep = runSweep("--depth 0", config -> {
            config.generatedCountError = -1;
            config.tg = 50;
        });

        assertThat(sweep.getCell(0).metrics()).doesNotContainKey(Metric.TG);
        assertThat(sweep.result().out()).contains(NoteFormatter.describe(Fault.COUNT_CONFLICT));
        // The wrong count makes both the decode pass and the first chunk's decode time off by 1/31 of a 20 ms pass.
        sweep.assertPrefillRate(sweep.getCell(0), _ -> 2 * 20.0 / 31);
    }

    @Test
    void omitsPpIfFirstChunkHasUnknownTokenCount() {
        MockSweep sweep = runSweep("--depth 0", config -> {
            config.heldBackTokens = 12;
            config.variesTokenLength = true;
            config.pp = 20_000;
        });

        assertThat(sweep.getCell(0).metrics()).doesNotContainKeys(Metric.PP, Metric.TG);
    }

    @Test
    void correctsForUnstreamedTokensInCompletions() {
        runSweep("--depth 0", config -> config.unstreamedTokens = 8).assertRatesMatchConfig();
    }

    @ParameterizedTest
    @CsvSource({"1, 1000, 600, 0", "3, 1000, 600, 0", "1, 3000, 1200, 0", "1, 3000, 0, 300", "2, 3000, 0, 300"})
    void measuresSingleStallAgain(int runCount, int stallMinPromptTokens, double prefillMs, double decodeMs) {
        MockSweep sweep = runSweep("--runs " + runCount, config -> {
                    config.dialect = Dialect.LLAMA_SERVER;
                    config.stallMinPromptTokens = stallMinPromptTokens;
                    config.prefillStallMs = prefillMs;
                    config.decodeStallMs = decodeMs;
                })
                .assertRatesMatchConfig();

        assertThat(sweep.result().out()).contains(NoteFormatter.format(new CellWarning.Stall(true)));
        sweep.assertColdPrefillRate(2048);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void keepsRecurringStallInMean(int runCount) {
        MockSweep sweep = runSweep("--depth 0 --runs " + runCount, config -> {
            config.stallMinPromptTokens = 1000;
            config.stallCount = 100;
            config.decodeStallMs = 155;
        });

        sweep.assertCloseTo(CliRunner.getMean(sweep.getCell(0), Metric.TG), sweep.config().tg / 2);
        assertThat(sweep.getCell(0).decodeWarnings()).containsExactly(new CellWarning.Stall(false));
    }

    @Test
    void measuresPrefillStallAgainWhereThereIsNoTg() {
        MockSweep sweep = runSweep("--depth 0 --runs 2", config -> {
            config.dialect = Dialect.LLAMA_SERVER;
            config.tokensPerChunk = 1000;
            config.stallMinPromptTokens = 1000;
            config.prefillStallMs = 600;
        });

        sweep.assertPrefillRate(sweep.getCell(0));
        assertThat(sweep.getCell(0).prefillWarnings()).contains(new CellWarning.Stall(true));
    }

    @Test
    void doesNotInferRestartFromSlowProbeOrLongStep() {
        MockSweep sweep = runSweep("--depth 2K 8K", config -> {
                    config.dialect = Dialect.OLLAMA;
                    config.reportsCached = false;
                    config.pp = 20_000;
                    config.halvingDepth = 4096;
                    config.stallMinPromptTokens = 9000;
                    config.prefillStallMs = 150;
                })
                .assertRatesMatchConfig();

        assertThat(sweep.requests().stream().dropWhile(request -> request.prompt().length < 3000))
                .as("short requests after the first depth's probe")
                .filteredOn(request -> request.prompt().length < 1000)
                .isEmpty();
    }

    @Test
    void waitsForCoolDownBeforeMeasuringDrift() {
        MockSweep sweep = runSweep("--cool-down 400ms", config -> {
                    config.dialect = Dialect.LLAMA_SERVER;
                    config.coolDownMs = 350;
                })
                .assertRatesMatchConfig();

        assertThat(requireNonNull(sweep.variant().computeDrift()).change()).isCloseTo(0, within(1e-3));
    }

    @Test
    void doesNotInferSpeculationFromChunkSizes() {
        MockSweep sweep = runSweep("--depth 0", config -> {
            config.tokensPerChunk = 4;
            config.degenerateMinPromptTokens = 0;
        });

        assertThat(sweep.result().assertExitStatus(0).out()).doesNotContain("speculative");
    }
}
