package depthsweep.metrics;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import depthsweep.samplelog.SampleLog;
import depthsweep.samplelog.entry.Fault;
import depthsweep.samplelog.entry.Sample;
import depthsweep.series.CellWarning;
import depthsweep.series.Metric;
import depthsweep.series.Summary;
import depthsweep.testing.StoredSweeps;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** Aggregates given samples of a sample log. The default rates are 1,024 t/s of prefill and 50 t/s of decode. */
class CellAggregatorTest {
    @TempDir
    Path directory;

    private final List<ObjectNode> template =
            StoredSweeps.readLines(StoredSweeps.getDirectory(1).resolve("interrupted"));
    private final List<ObjectNode> lines = new ArrayList<>(template.subList(0, 2));
    private final List<String> messages = new ArrayList<>();

    private ObjectNode addSample(Sample.Role role, int depth, int run, int attempt) {
        ObjectNode sample = template.get(2).deepCopy();
        sample.put("role", role.name()).put("run", run).put("attempt", attempt).putArray("faults");
        sample.withObject("/spot").put("depth", depth);
        int prompt = role == Sample.Role.PROBE ? depth + 512 : depth;
        sample.withObject("/counts")
                .put("prompt", prompt)
                .put("cached", prompt - 512)
                .put("processed", 512);
        lines.add(sample);
        return setTimes(sample, 500, 20);
    }

    private ObjectNode addProbe(int depth, int run, int attempt) {
        return addSample(Sample.Role.PROBE, depth, run, attempt);
    }

    private static ObjectNode setTimes(ObjectNode sample, double prefillMs, double stepMs) {
        sample.withObject("/timing").put("serverPrefillMs", prefillMs).put("serverDecodeMs", 31 * stepMs);
        return setArrivals(sample, prefillMs + 2, stepMs, 32);
    }

    private static ObjectNode setArrivals(ObjectNode sample, double firstMs, double gapMs, int chunkCount) {
        ObjectNode timing = sample.withObject("/timing").put("sentUnixMicros", 0);
        ArrayNode arrivals = timing.putArray("chunkMicros");
        ArrayNode tokens = timing.putArray("chunkTokens");
        for (int chunk = 0; chunk < chunkCount; chunk++) {
            arrivals.add(Math.round(1e3 * (firstMs + chunk * gapMs)));
            tokens.add(1);
        }
        timing.put("firstResponseMicros", Math.round(1e3 * firstMs))
                .put("endMicros", Math.round(1e3 * (firstMs + chunkCount * gapMs)));
        sample.withObject("/counts").put("generated", chunkCount);
        return sample;
    }

    private VariantResult readVariant() throws IOException {
        StoredSweeps.writeLines(directory, lines);
        return SampleLog.read(directory, messages::add).getVariants().getFirst();
    }

    private static void assertMetric(ResultCell cell, Metric metric, double expected) {
        Summary summary =
                cell.metrics().getOrDefault(metric, cell.derivedColdMetrics().get(metric));
        assertThat(summary).as(metric.getId()).isNotNull();
        assertThat(requireNonNull(summary).mean()).as(metric.getId()).isCloseTo(expected, withinPercentage(0.1));
    }

    @Test
    void omitsOnlyPeakOfSlowBufferedStream() throws IOException {
        setArrivals(setTimes(addProbe(0, 0, 0), 500, 80), 3000, 0.03, 32);

        ResultCell cell = readVariant().getCells().getFirst();

        assertMetric(cell, Metric.TG, 12.5);
        assertThat(cell.metrics()).doesNotContainKey(Metric.PEAK);
        assertThat(cell.decodeWarnings()).containsExactly(new CellWarning.NoPeak());
    }

    @Test
    void sumsBufferedStreamsByServerClock() throws IOException {
        for (int client = 0; client < 2; client++) {
            ObjectNode sample = setArrivals(addProbe(0, 0, 0), 1120, 0.03, 32).put("client", client);
            sample.withObject("/spot").put("concurrency", 2);
        }

        ResultCell cell = readVariant().getCells().getFirst();

        assertMetric(cell, Metric.TG, 100);
        assertMetric(cell, Metric.PEAK, 100);
        assertMetric(cell, Metric.PP, 1024 / 0.50093);
    }

    @Test
    void keepsProbeThatSharesAttemptNumberWithFailedFill() throws IOException {
        addSample(Sample.Role.FILL, 1024, 0, 0).withArray("/faults").add("STREAM_BROKEN");
        addSample(Sample.Role.FILL, 1024, 0, 1);
        addSample(Sample.Role.CONTEXT, 1024, 0, 1);
        ObjectNode probe = addProbe(1024, 0, 0);

        VariantResult result = readVariant();

        assertMetric(result.getCells().getLast(), Metric.PP, 1024);
        assertMetric(result.getCells().getLast(), Metric.TG, 50);
        assertThat(new RunIndex(result.getSamples())
                        .getRuns(Sample.Role.PROBE, result.getCells().getLast().testCase())
                        .isMeasured(0, probe.path("run").asInt()))
                .isTrue();
    }

    @Test
    void keepsSameRunIndexOfEachRound() throws IOException {
        lines.add(template.getFirst().objectNode().put("type", "upgrade").put("format", 3));
        addProbe(0, 0, 0).put("launch", 0).put("round", 0);
        setTimes(addProbe(0, 0, 0), 500, 22).put("launch", 1).put("round", 1);

        VariantResult result = readVariant();

        ResultCell cell = result.getCells().getFirst();
        assertMetric(cell, Metric.TG, (50 + 1e3 / 22) / 2);
        RunAttempts runs = new RunIndex(result.getSamples()).getRuns(Sample.Role.PROBE, cell.testCase());
        assertThat(List.of(runs.isMeasured(0, 0), runs.isMeasured(1, 0), runs.isMeasured(2, 0)))
                .containsExactly(true, true, false);
    }

    @Test
    void derivesNoColdMetricFromImpossibleFillCount() throws IOException {
        addProbe(0, 0, 0);
        addSample(Sample.Role.FILL, 1024, 0, 0).withObject("/counts").put("processed", 2048);
        addProbe(1024, 0, 0);

        ResultCell cell = readVariant().getCells().getLast();

        assertMetric(cell, Metric.PP, 1024);
        assertThat(cell.derivedColdMetrics()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(doubles = {500, 1500})
    void derivesColdMetricOnlyIfFillDidNotStall(double fillMs) throws IOException {
        addProbe(0, 0, 0);
        setTimes(addSample(Sample.Role.FILL, 1024, 0, 0), fillMs, 20);
        addProbe(1024, 0, 0);

        ResultCell cell = readVariant().getCells().getLast();

        if (fillMs == 500) {
            assertMetric(cell, Metric.COLD_PP, 1024);
        } else {
            assertThat(cell.derivedColdMetrics()).isEmpty();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"/counts", "/spot", "/timing", "/faults", "/counts/prompt", "/timing/chunkTokens"})
    void skipsOnlyLineThatLacksField(String pointer) throws IOException {
        int slashIndex = pointer.lastIndexOf('/');
        addProbe(0, 0, 0).at(pointer.substring(0, slashIndex)).asObject().remove(pointer.substring(slashIndex + 1));
        addProbe(0, 1, 0);

        ResultCell cell = readVariant().getCells().getFirst();

        assertThat(cell.getRuns(Phase.DECODE)).hasSize(1);
        assertMetric(cell, Metric.PP, 1024);
        assertThat(messages.size() + cell.prefillWarnings().size()).isOne();
    }

    @Test
    void omitsPrefillTimeThatExceedsWait() throws IOException {
        addProbe(0, 0, 0).withObject("/timing").put("serverPrefillMs", 1120);

        ResultCell cell = readVariant().getCells().getFirst();

        assertThat(cell.metrics()).doesNotContainKeys(Metric.PP, Metric.EST_PPT);
        assertThat(cell.prefillWarnings()).containsExactly(new CellWarning.InvalidRuns(Fault.CLOCK_CONFLICT, true));
        assertMetric(cell, Metric.TG, 50);
    }

    /** The first attempt exceeds the client's limit of 20,000 t/s. */
    @ParameterizedTest
    @ValueSource(doubles = {17_600, 500})
    void keepsRetryOnlyIfFarFromClientLimit(double retryRate) throws IOException {
        for (int attempt = 0; attempt < 2; attempt++) {
            ObjectNode probe =
                    setArrivals(addProbe(0, 0, attempt), 502, 1e3 / (attempt == 0 ? 21_000 : retryRate), 512);
            probe.withObject("/timing").remove("serverDecodeMs");
        }

        assertThat(readVariant().getCells().getFirst().metrics().containsKey(Metric.TG))
                .isEqualTo(retryRate == 500);
    }

    @Test
    void keepsRunThatDraftedNothingAmongRunsThatDid() throws IOException {
        setTimes(addProbe(0, 0, 0), 500, 40);
        addProbe(0, 1, 0).withObject("/counts").put("drafted", 20);
        addProbe(0, 0, 1).withObject("/counts").put("drafted", 20);

        ResultCell cell = readVariant().getCells().getFirst();

        assertMetric(cell, Metric.TG, 37.5);
        assertThat(cell.decodeWarnings()).isEmpty();
    }

    @Test
    void warnsOfSlowRunsThatMaskEachOther() throws IOException {
        setTimes(addProbe(0, 0, 0), 2000, 20);
        setTimes(addProbe(0, 1, 0), 1900, 20);
        addProbe(0, 2, 0);

        assertThat(readVariant().getCells().getFirst().prefillWarnings()).containsExactly(new CellWarning.SlowRun());
    }

    @ParameterizedTest
    @ValueSource(ints = {2, 3})
    void excludesStallsUnlessTheyRecurAcrossDepths(int depthCount) throws IOException {
        for (int depth = 0; depth < depthCount * 1024; depth += 1024) {
            setTimes(addProbe(depth, 0, 0), 1000, 20);
            addProbe(depth, 1, 0);
            addProbe(depth, 0, 1);
        }

        VariantResult result = readVariant();

        boolean recurs = depthCount == 3;
        assertThat(result.getCells()).hasSize(depthCount).allSatisfy(cell -> {
            assertMetric(cell, Metric.PP, recurs ? 768 : 1024);
            assertThat(cell.prefillWarnings()).containsExactly(new CellWarning.Stall(!recurs));
            assertThat(cell.decodeWarnings()).isEmpty();
        });
        assertThat(new VariantTotals(result).computeMean(Phase.PREFILL, RequestMetrics::computePrefillRate))
                .isEqualTo(recurs ? 768 : 1024);
    }
}
