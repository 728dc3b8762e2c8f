package depthsweep.engine;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import depthsweep.metrics.Phase;
import depthsweep.metrics.ResultCell;
import depthsweep.plan.Dialect;
import depthsweep.report.text.NoteFormatter;
import depthsweep.samplelog.entry.Fault;
import depthsweep.samplelog.entry.OutputStats;
import depthsweep.samplelog.entry.Sample;
import depthsweep.samplelog.entry.SessionInfo.CacheVerificationMode;
import depthsweep.series.CellWarning;
import depthsweep.series.Metric;
import depthsweep.testing.CliRunner;
import depthsweep.testing.MockServerConfig;
import depthsweep.testing.MockServerConfig.InjectedFault;
import depthsweep.testing.MockSweep;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Servers of known speed with one fault each: each metric is correct, or omitted with a reason. */
class GroundTruthTest {
    @TempDir
    Path directory;

    private MockSweep runSweep(Consumer<MockServerConfig> configurer) {
        return runSweep(configurer, "");
    }

    private MockSweep runSweep(Consumer<MockServerConfig> configurer, String flags) {
        return MockSweep.of(directory, configurer, flags);
    }

    @ParameterizedTest
    @EnumSource
    void detectsAndMeasuresEveryDialect(Dialect dialect) {
        MockSweep sweep = runSweep(config -> {
            config.dialect = dialect;
            config.halvingDepth = 4096;
        });

        if (dialect == Dialect.LLAMA_SERVER || dialect == Dialect.OLLAMA) {
            sweep.assertRatesMatchConfig().assertColdPrefillRate(2048);
        } else {
            sweep.assertRatesMatchOverheadEstimate();
        }
        assertThat(sweep.getSessionInfo().server().dialect())
                .isEqualTo(dialect == Dialect.OPENAI_CHAT ? Dialect.OPENAI : dialect);
        assertThat(sweep.getSessionInfo().cacheVerification()).isEqualTo(CacheVerificationMode.REPORTED);
    }

    @ParameterizedTest
    @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "OPENAI_CHAT")
    void measuresConstantSpeedsAndDerivesColdPrefill(Dialect dialect) {
        runSweep(config -> config.dialect = dialect).assertRatesMatchConfig().assertColdPrefillRate(2048);
    }

    private static Named<Consumer<MockServerConfig>> defineCase(String name, Consumer<MockServerConfig> configurer) {
        return Named.of(name, configurer);
    }

    static Stream<Named<Consumer<MockServerConfig>>> listHarmlessBehaviours() {
        return Stream.of(
                defineCase("several tokens per chunk", config -> config.tokensPerChunk = 4),
                defineCase("several tokens per counted chunk", config -> {
                    config.dialect = Dialect.VLLM;
                    config.tokensPerChunk = 16;
                }),
                defineCase("comments, CRLF and split characters", config -> config.irregularFraming = true),
                defineCase("a slow final event", config -> config.finalEventDelayMs = 120),
                defineCase("a large overhead", config -> config.overheadMs = 100),
                defineCase("a different tokenizer", config -> config.charsPerToken = 2),
                defineCase("unknown fields rejected", config -> config.rejectsUnknownFields = true),
                defineCase("behind llama-swap", config -> {
                    config.dialect = Dialect.LLAMA_SERVER;
                    config.behindLlamaSwap = true;
                }));
    }

    @ParameterizedTest
    @MethodSource("listHarmlessBehaviours")
    void measuresCorrectRatesDespite(Consumer<MockServerConfig> configurer) {
        runSweep(configurer).assertRatesMatchConfig();
    }

    static Stream<Named<Consumer<MockServerConfig>>> listVariableOverheadBehaviours() {
        return Stream.of(
                defineCase("a slow link", config -> config.linkBytesPerMs = 70),
                defineCase("opening markup that is counted and not streamed", config -> {
                    config.dialect = Dialect.OPENAI_CHAT;
                    config.unstreamedTokens = 5;
                }),
                defineCase("a long chat template and no cached count", config -> {
                    config.dialect = Dialect.OPENAI_CHAT;
                    config.systemPrompt = "word ".repeat(200);
                    config.reportsCached = false;
                }));
    }

    @ParameterizedTest
    @MethodSource("listVariableOverheadBehaviours")
    void subtractsOverheadOf(Consumer<MockServerConfig> configurer) {
        runSweep(configurer).assertRatesMatchOverheadEstimate();
    }

    @ParameterizedTest
    @ValueSource(strings = {"reasoning", "reasoning_content"})
    void countsReasoningButNotRoleChunk(String field) {
        MockSweep sweep = runSweep(config -> {
                    config.dialect = Dialect.OPENAI_CHAT;
                    config.roleChunkFirst = true;
                    config.reasoningField = field;
                })
                .assertRatesMatchOverheadEstimate();
        assertThat(CliRunner.getMean(sweep.getCell(2048), Metric.TTFR)).isZero();
        OutputStats output =
                sweep.getCell(2048).getRuns(Phase.DECODE).getFirst().getFirst().output();
        assertThat(output.reasoningTokens()).isEqualTo(32);
        assertThat(output.contentChars()).isZero();
    }

    static Stream<Named<Consumer<MockServerConfig>>> listBufferingBehaviours() {
        return Stream.of(
                defineCase("one chunk", config -> config.tokensPerChunk = 1000),
                defineCase("a buffering proxy", config -> config.buffered = true),
                defineCase("one chunk from llama-server", config -> {
                    config.dialect = Dialect.LLAMA_SERVER;
                    config.tokensPerChunk = 1000;
                }));
    }

    @ParameterizedTest
    @MethodSource("listBufferingBehaviours")
    void omitsTgIfTokensArriveTogether(Consumer<MockServerConfig> configurer) {
        MockSweep sweep = runSweep(configurer.andThen(config -> config.pp = 2500));
        assertThat(sweep.result().assertExitStatus(0).out())
                .contains("No value: " + NoteFormatter.describe(Fault.ONE_CHUNK));
        assertThat(sweep.variant().getCells()).hasSize(2).allSatisfy(cell -> {
            sweep.assertPrefillRate(cell);
            assertThat(cell.metrics()).doesNotContainKeys(Metric.TG, Metric.PEAK);
        });
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 3})
    void usesServerTimeForLongBufferedDecodeAndOmitsPeak(int concurrency) {
        MockSweep sweep = runSweep(
                        config -> {
                            config.dialect = Dialect.LLAMA_SERVER;
                            config.buffered = true;
                            config.splitsBufferedStream = true;
                            config.tg = 10;
                        },
                        "--concurrency " + concurrency)
                .assertRatesMatchConfig();

        assertThat(sweep.variant().getCells()).hasSize(2).allSatisfy(cell -> {
            sweep.assertCloseTo(CliRunner.getMean(cell, Metric.TG), concurrency * 10);
            assertThat(cell.metrics()).doesNotContainKeys(Metric.PEAK, Metric.PEAK_PER_REQUEST);
        });
    }

    @ParameterizedTest
    @CsvSource({"OPENAI, 1", "OPENAI, 3", "LLAMA_SERVER, 3"})
    void omitsTgOfLongDecodeThatArrivesInOneRead(Dialect dialect, int concurrency) {
        MockSweep sweep = runSweep(
                config -> {
                    config.dialect = dialect;
                    config.buffered = true;
                    config.tg = 20;
                },
                "--concurrency " + concurrency);

        sweep.result().assertExitStatus(0);
        assertThat(sweep.variant().getCells()).hasSize(2).allSatisfy(cell -> {
            sweep.assertPrefillRate(cell);
            if (concurrency > 1) {
                // The total counts from sending, so it includes the overhead.
                double tokenCount = cell.getRuns(Phase.PREFILL).getFirst().stream()
                        .map(sweep::findRequest)
                        .mapToInt(MockSweep::countProcessedTokens)
                        .sum();
                double slowestMs = cell.getRuns(Phase.PREFILL).getFirst().stream()
                        .map(sweep::findRequest)
                        .mapToDouble(request -> request.startDelayMs() + sweep.computePrefillMs(request))
                        .max()
                        .orElseThrow();
                sweep.assertCloseTo(CliRunner.getMean(cell, Metric.PP), tokenCount * 1e3 / slowestMs);
            }
            assertThat(cell.metrics()).doesNotContainKeys(Metric.TG, Metric.TG_PER_REQUEST, Metric.PEAK);
        });
    }

    @Test
    void countsSglangEventWithoutNewText() {
        MockSweep sweep = runSweep(config -> {
                    config.dialect = Dialect.SGLANG;
                    config.textlessTokenInterval = 4;
                })
                .assertRatesMatchConfig();

        // 24 of the 32 tokens have text, of 4 characters each.
        assertThat(CliRunner.getValidProbes(sweep.variant())).hasSize(2).allSatisfy(sample -> {
            assertThat(sample.output().contentChars()).isEqualTo(24 * 4);
            assertThat(sample.output().outputClass()).isEqualTo(OutputStats.OutputClass.NORMAL);
        });
    }

    @Test
    void omitsRatesIfReasoningIsHidden() {
        MockSweep sweep = runSweep(
                config -> {
                    config.dialect = Dialect.OPENAI_CHAT;
                    config.unstreamedTokens = 12;
                },
                "--depth 0");
        assertThat(sweep.result().assertExitStatus(1).out()).contains(NoteFormatter.describe(Fault.HIDDEN_TOKENS));
        assertThat(sweep.getCell(0).metrics()).doesNotContainKeys(Metric.PP, Metric.TG);
    }

    @Test
    void classifiesAppendOnlyChatCacheAsNoCache() {
        MockSweep sweep = runSweep(
                config -> {
                    config.dialect = Dialect.OPENAI_CHAT;
                    config.cache = MockServerConfig.CacheMode.APPEND_ONLY;
                    config.reportsCached = false;
                },
                "--depth 1024");
        assertThat(sweep.getSessionInfo().cacheVerification()).isEqualTo(CacheVerificationMode.NO_CACHE);
    }

    @Test
    void omitsOnlyTgAfterEarlyEos() {
        MockSweep sweep = runSweep(config -> config.eosAfterTokens = 15, "--depth 0");
        sweep.assertPrefillRate(sweep.getCell(0));
        assertThat(sweep.getCell(0).metrics()).doesNotContainKey(Metric.TG);
        assertThat(sweep.result().out()).contains(NoteFormatter.describe(Fault.TOO_FEW_TOKENS));
    }

    @Test
    void omitsPpIfOverheadVaries() {
        MockSweep sweep = runSweep(config -> config.jitterMs = 70, "--depth 0");
        assertThat(sweep.getCell(0).metrics()).doesNotContainKeys(Metric.PP, Metric.EST_PPT);
        sweep.assertDecodeRate(sweep.getCell(0));
    }

    @ParameterizedTest
    @EnumSource(names = {"OPENAI", "OLLAMA", "VLLM"})
    void verifiesCacheByTimingWithoutCachedCount(Dialect dialect) {
        MockSweep sweep = runSweep(config -> {
                    config.dialect = dialect;
                    config.reportsCached = false;
                })
                .assertRatesMatchConfig();
        assertThat(sweep.getSessionInfo().cacheVerification()).isEqualTo(CacheVerificationMode.TIMING);
        assertThat(sweep.result().out())
                .contains(
                        "inferred from timing",
                        dialect == Dialect.OLLAMA ? "0.33.3" : "--enable-prompt-tokens-details");
    }

    @ParameterizedTest
    @EnumSource(names = {"REPORTED", "METRICS", "TIMING"})
    void detectsCacheWithLargeBlocks(CacheVerificationMode check) {
        MockSweep sweep = runSweep(
                        config -> {
                            config.dialect = Dialect.VLLM;
                            config.blockSize = 1584;
                            config.reportsCached = check == CacheVerificationMode.REPORTED;
                            config.hasMetrics = check == CacheVerificationMode.METRICS;
                        },
                        "--depth 1024 2048")
                .assertRatesMatchOverheadEstimate();
        assertThat(sweep.getSessionInfo().cacheVerification()).isEqualTo(check);
        assertThat(sweep.getCell(1024).prefillWarnings().contains(new CellWarning.PartialCacheHit()))
                .isEqualTo(check != CacheVerificationMode.TIMING);
        assertThat(sweep.getCell(1024).derivedColdMetrics().containsKey(Metric.COLD_E2E_TTFT))
                .isEqualTo(check != CacheVerificationMode.TIMING);
    }

    @ParameterizedTest
    @EnumSource(names = {"OPENAI", "LLAMA_SERVER"})
    void measuresColdWithoutCache(Dialect dialect) {
        MockSweep sweep = runSweep(config -> {
            config.dialect = dialect;
            config.cache = MockServerConfig.CacheMode.NONE;
            config.halvingDepth = 4096;
            config.pp = 10_000;
        });

        if (dialect == Dialect.LLAMA_SERVER) {
            sweep.assertRatesMatchConfig();
        } else {
            sweep.assertRatesMatchOverheadEstimate();
        }
        assertThat(sweep.result().out()).contains("pp: cold", "No working prefix cache");
        assertThat(sweep.variant().toSeries().getPoints(Metric.PP)).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void retriesAfterSingleCacheLoss(boolean reportsCached) {
        MockSweep sweep = runSweep(config -> {
                    config.reportsCached = reportsCached;
                    config.fault = InjectedFault.CACHE_CLEARED;
                    config.faultMinPromptTokens = 3000;
                })
                .assertRatesMatchConfig();
        assertThat(sweep.getFaults()).containsExactly(Fault.CACHE_LOST);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void omitsRatesAfterPermanentCacheLoss(boolean reportsCached) {
        MockSweep sweep = runSweep(config -> {
            config.reportsCached = reportsCached;
            config.maxCachedPromptTokens = 1500;
            config.pp = 20_000;
        });
        assertThat(sweep.result().assertExitStatus(1).out())
                .contains("No value: " + NoteFormatter.describe(Fault.CACHE_LOST));
        assertThat(sweep.getCell(2048).metrics()).isEmpty();
        assertThat(sweep.getFaults()).containsOnly(Fault.CACHE_LOST).hasSize(3);
    }

    @Test
    void doesNotClassifyCliffAsCacheLoss() {
        MockSweep sweep = runSweep(config -> {
                    config.reportsCached = false;
                    config.cliffDepth = 2000;
                })
                .assertRatesMatchConfig();

        assertThat(sweep.result().out()).doesNotContain(NoteFormatter.describe(Fault.CACHE_LOST));
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void omitsRatesAfterUnexpectedCacheHit(boolean reportsCached) {
        MockSweep sweep = runSweep(config -> {
            config.reportsCached = reportsCached;
            config.cache = MockServerConfig.CacheMode.ALWAYS_HITS;
            config.faultMinPromptTokens = 2500;
        });
        assertThat(sweep.result().assertExitStatus(1).out()).contains(NoteFormatter.describe(Fault.UNEXPECTED_HIT));
        assertThat(sweep.getCell(2048).metrics()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"OPENAI, 1800, --runs 1", "OPENAI, 2900, --runs 1", "VLLM, 3060, --runs 1", "OPENAI, 2500, --no-cache"})
    void abortsAfterSilentTruncation(Dialect dialect, int context, String flag) {
        MockSweep sweep = runSweep(
                config -> {
                    config.dialect = dialect;
                    config.context = context;
                    config.reportsContext = false;
                    config.truncatesSilently = true;
                },
                "--depth 0-8K+2K " + flag);
        assertThat(sweep.result().assertExitStatus(1).out()).contains(NoteFormatter.describe(Fault.TRUNCATED));
        assertThat(sweep.variant().getCells()).extracting(ResultCell::hasSpeed).containsExactly(true, false);
    }

    @Test
    void endsRangeAtFirstOverflowIfContextSizeIsUnknown() {
        MockSweep sweep =
                runSweep(config -> config.context = 4500, "--depth 0-8K+2K").assertRatesMatchConfig();
        assertThat(sweep.variant().getCells())
                .extracting(cell -> cell.testCase().depth())
                .containsExactly(0, 2048);
        assertThat(sweep.result().out()).contains("ends at depth 4K");
    }

    @ParameterizedTest
    @CsvSource({
        "TRUNCATED_STREAM, STREAM_BROKEN",
        "ERROR_IN_200, STREAM_ERROR",
        "STALL, STALLED",
        "TOO_MANY_REQUESTS, SERVER_BUSY",
        "UNAVAILABLE, SERVER_BUSY",
        "CLOSED_WITHOUT_RESPONSE, REQUEST_FAILED"
    })
    void storesAndRetriesFailedRequest(InjectedFault injectedFault, Fault fault) {
        MockSweep sweep = runSweep(
                        config -> {
                            config.fault = injectedFault;
                            config.faultMinPromptTokens = 1000;
                            config.faultCount = injectedFault == InjectedFault.CLOSED_WITHOUT_RESPONSE ? 2 : 1;
                        },
                        "--depth 0 --timeout 1")
                .assertRatesMatchConfig();
        assertThat(sweep.getFaults()).containsExactly(fault);
        assertThat(requireNonNull(sweep.getCell(0).metrics().get(Metric.TG)).values())
                .hasSize(1);
    }

    @ParameterizedTest
    @CsvSource({
        "TRUNCATED_STREAM, STREAM_BROKEN, 3",
        "ERROR_IN_200, STREAM_ERROR, 3",
        "STALL, STALLED, 2",
        "TOO_MANY_REQUESTS, SERVER_BUSY, 6",
        "UNAVAILABLE, SERVER_BUSY, 6",
        "CLOSED_WITHOUT_RESPONSE, REQUEST_FAILED, 3"
    })
    void limitsRetriesOfPersistentFailure(InjectedFault injectedFault, Fault fault, int attemptCount) {
        MockSweep sweep = runSweep(config -> {
            config.dialect = Dialect.LLAMA_SERVER;
            config.fault = injectedFault;
            config.faultMinPromptTokens = 3000;
            config.faultCount = 1000;
        });
        sweep.result().assertExitStatus(1);
        sweep.assertDecodeRate(sweep.getCell(0));
        assertThat(sweep.getCell(2048).metrics()).isEmpty();
        assertThat(sweep.getFaults()).containsOnly(fault).hasSize(attemptCount);
    }

    @ParameterizedTest
    @CsvSource({"0, next, 321.8", "60000, first, 0"})
    void abortsStalledStreamAtTimeout(double prefillStallMs, String token, double lastTokenMs) {
        MockSweep sweep = runSweep(
                        config -> {
                            config.dialect = Dialect.LLAMA_SERVER;
                            config.fault = InjectedFault.STALL;
                            config.faultMinPromptTokens = 1000;
                            config.stallMinPromptTokens = 1000;
                            config.prefillStallMs = prefillStallMs;
                        },
                        "--depth 0 --timeout 5")
                .assertRatesMatchConfig();

        Sample stalled = sweep.variant().getSamples().getFirst();
        assertThat(stalled.validation().detail()).contains("after 5.0 s waiting for the " + token + " token");
        // The client checks its timeouts every 100 ms.
        assertThat(stalled.timing().endMicros() / 1e3 - lastTokenMs).isBetween(5000.0, 5100.0);
    }

    @Test
    void warnsOfDegenerateOutputFromItsFirstDepth() {
        MockSweep sweep =
                runSweep(config -> config.degenerateMinPromptTokens = 3000).assertRatesMatchConfig();
        assertThat(sweep.getCell(0).decodeWarnings()).noneMatch(CellWarning.DegenerateOutput.class::isInstance);
        assertThat(sweep.getCell(2048).decodeWarnings())
                .contains(new CellWarning.DegenerateOutput(OutputStats.OutputClass.ONE_TOKEN));
    }

    @Test
    void recordsSpeculationAndWarnsOfRepetition() {
        MockSweep sweep = runSweep(
                config -> {
                    config.dialect = Dialect.LLAMA_SERVER;
                    config.speculates = true;
                    config.degenerateMinPromptTokens = 0;
                },
                "--depth 0");
        assertThat(CliRunner.getMean(sweep.getCell(0), Metric.ACCEPTANCE)).isEqualTo(0.75);
        assertThat(sweep.getCell(0).decodeWarnings()).contains(new CellWarning.RepetitiveOutput());
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 4})
    void usesOnePrefixPerClientAndWarnsOfQueueing(int slots) {
        MockSweep sweep = runSweep(
                        config -> {
                            config.dialect = Dialect.LLAMA_SERVER;
                            config.slots = slots;
                        },
                        "--depth 1024 --concurrency 3")
                .assertRatesMatchConfig();
        assertThat(sweep.requests())
                .filteredOn(request -> request.prompt().length == 2048)
                .map(request -> Arrays.toString(Arrays.copyOf(request.prompt(), 16)))
                .hasSize(3)
                .doesNotHaveDuplicates();
        MockServerConfig config = sweep.config();
        double prefillMs = config.getPrefillMs(1024, 1024);
        double decodeMs = 31e3 / config.tg;
        double queueMs = slots == 1 ? 2 * (prefillMs + decodeMs) : 0;
        ResultCell cell = sweep.getCell(1024);
        sweep.assertCloseTo(CliRunner.getMean(cell, Metric.PP), 3 * 1024e3 / (config.overheadMs + queueMs + prefillMs));
        sweep.assertCloseTo(CliRunner.getMean(cell, Metric.TG), 3 * 31e3 / (queueMs + decodeMs));
        assertThat(sweep.getCell(1024).decodeWarnings().contains(new CellWarning.QueuedRequests()))
                .isEqualTo(slots == 1);
        assertThat(sweep.result().out()).contains("t/s (total)", "tg32 @ d1024 (c3)");
    }
}
