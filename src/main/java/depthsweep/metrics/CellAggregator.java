package depthsweep.metrics;

import static depthsweep.metrics.Lists.flatten;
import static depthsweep.metrics.Lists.mapAllOrNone;
import static depthsweep.metrics.Lists.mapNonNull;
import static depthsweep.metrics.RequestMetrics.estimateReprocessingMs;
import static depthsweep.metrics.RequestMetrics.getPromptTokens;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import depthsweep.samplelog.entry.HardwareMetrics;
import depthsweep.samplelog.entry.OutputStats.OutputClass;
import depthsweep.samplelog.entry.RequestTiming;
import depthsweep.samplelog.entry.Sample;
import depthsweep.samplelog.entry.TestCase;
import depthsweep.series.CellWarning;
import depthsweep.series.Metric;
import depthsweep.series.Summary;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** Aggregates the runs of one row into a table cell. */
final class CellAggregator {
    /** The ratio of processed tokens to pp above which a cell has a partial cache hit warning. */
    private static final double PARTIAL_HIT_RATIO = 1.1;

    private final RunIndex.Row row;
    private final ColdPrefillEstimator coldEstimator;
    private final List<List<Sample>> usableRuns;
    private final List<Sample> usableSamples;
    private final List<OutputClass> degenerateOutputs;
    private final Map<Metric, Summary> metrics = new EnumMap<>(Metric.class);
    private final Map<Metric, Summary> coldMetrics = new EnumMap<>(Metric.class);
    private final List<CellWarning> prefillWarnings;
    private final List<CellWarning> decodeWarnings;

    private CellAggregator(RunIndex.Row row, ColdPrefillEstimator coldEstimator) {
        this.row = row;
        this.coldEstimator = coldEstimator;
        usableRuns = row.attempts().findPassingBatches(Sample::isUsable);
        usableSamples = flatten(usableRuns);
        degenerateOutputs = mapNonNull(usableSamples, sample -> sample.output().outputClass());
        degenerateOutputs.removeIf(output -> !output.isDegenerate());
        prefillWarnings = new ArrayList<>(row.prefill().warnings());
        decodeWarnings = new ArrayList<>(row.decode().warnings());
    }

    /** The cells of one variant's {@code samples}. */
    static List<ResultCell> aggregate(List<Sample> samples, boolean isCold) {
        List<RunIndex.Row> rows = new RunIndex(samples).selectRows();
        List<Sample> probes = rows.stream()
                .filter(row -> !row.contextLoad())
                .flatMap(row -> flatten(row.prefill().batches()).stream())
                .toList();
        var coldEstimator = new ColdPrefillEstimator(samples, probes);
        List<ResultCell> cells = new ArrayList<>();
        int minNonDegenerateDepth = Integer.MAX_VALUE;
        for (RunIndex.Row row : rows) {
            var aggregator = new CellAggregator(row, coldEstimator);
            int depth = row.testCase().depth();
            if (!aggregator.usableSamples.isEmpty() && aggregator.degenerateOutputs.isEmpty()) {
                minNonDegenerateDepth = Math.min(minNonDegenerateDepth, depth);
            }
            cells.add(aggregator.buildCell(isCold, depth > minNonDegenerateDepth));
        }
        return List.copyOf(cells);
    }

    private ResultCell buildCell(boolean isCold, boolean hasNonDegenerateLowerDepth) {
        TestCase testCase = row.testCase();
        List<List<Sample>> decodeRuns = row.decode().batches();
        if (!row.contextLoad() || isCold) {
            addPrefillMetrics(row.prefill().batches(), isCold);
        } else if (!usableSamples.isEmpty()) {
            prefillWarnings.add(new CellWarning.DerivedPrefill(deriveContextLoad(usableSamples.getFirst())));
        }
        addDecodeMetrics(decodeRuns);
        List<HardwareMetrics> hardware =
                mapNonNull(usableRuns, batch -> batch.getFirst().measurement().hardware());
        put(Metric.FREE_VRAM_MIB, mapNonNull(hardware, HardwareMetrics::minFreeMib));
        put(Metric.POWER_W, mapNonNull(hardware, HardwareMetrics::meanPowerW));
        put(Metric.RESIDENT_MIB, mapNonNull(hardware, HardwareMetrics::residentMib));
        if (testCase.concurrency() > 1 && decodeRuns.stream().anyMatch(RequestMetrics::isQueued)) {
            prefillWarnings.add(new CellWarning.QueuedRequests());
            decodeWarnings.add(new CellWarning.QueuedRequests());
        }
        if (hasNonDegenerateLowerDepth && degenerateOutputs.size() * 2 > usableSamples.size()) {
            decodeWarnings.add(new CellWarning.DegenerateOutput(degenerateOutputs.getFirst()));
        } else if (usableSamples.stream().anyMatch(CellAggregator::isSpeculatedRepetition)) {
            decodeWarnings.add(new CellWarning.RepetitiveOutput());
        }
        Summary promptTokens = Summary.of(mapNonNull(usableSamples, sample -> (double) getPromptTokens(sample)));
        return new ResultCell(
                testCase,
                row.contextLoad(),
                metrics,
                coldMetrics,
                promptTokens == null ? (double) testCase.depth() + testCase.pp() : promptTokens.mean(),
                List.copyOf(prefillWarnings),
                List.copyOf(decodeWarnings),
                Map.of(Phase.PREFILL, row.prefill().batches(), Phase.DECODE, decodeRuns));
    }

    private void addPrefillMetrics(List<List<Sample>> runs, boolean isCold) {
        List<Sample> samples = flatten(runs);
        put(Metric.PP, mapAllOrNone(runs, RequestMetrics::computeTotalPrefillRate));
        put(Metric.PP_PER_REQUEST, mapAllOrNone(samples, RequestMetrics::computePrefillRate));
        put(Metric.EST_PPT, mapAllOrNone(samples, RequestMetrics::computeEstPptMs));
        List<RequestTiming> timings = mapNonNull(runs.isEmpty() ? usableSamples : samples, Sample::timing);
        put(Metric.TTFR, mapAllOrNone(timings, RequestMetrics::getTtfrMs));
        put(Metric.E2E_TTFT, mapAllOrNone(timings, RequestMetrics::getTtftMs));
        if (metrics.containsKey(Metric.PP_PER_REQUEST) && !metrics.containsKey(Metric.PP)) {
            prefillWarnings.add(new CellWarning.NoTotal());
        }
        if (!isCold && row.testCase().concurrency() == 1) {
            deriveColdMetrics(samples);
        }
        if (!isCold && samples.stream().anyMatch(CellAggregator::isPartialCacheHit)) {
            prefillWarnings.add(new CellWarning.PartialCacheHit());
        }
    }

    /** Uses the server's count or clock. The client's clock cannot distinguish a partial hit from latency. */
    private static boolean isPartialCacheHit(Sample sample) {
        int processed = requireNonNullElse(sample.counts().processed(), 0);
        Double serverMs = sample.timing().serverPrefillMs();
        return processed > PARTIAL_HIT_RATIO * sample.testCase().pp() + 16
                || (serverMs != null && serverMs > PARTIAL_HIT_RATIO * (serverMs - estimateReprocessingMs(sample)));
    }

    private void addDecodeMetrics(List<List<Sample>> runs) {
        List<Sample> samples = flatten(runs);
        put(Metric.TG, mapAllOrNone(runs, RequestMetrics::computeTotalDecodeRate));
        put(Metric.PEAK, mapAllOrNone(runs, RequestMetrics::computePeakRate));
        put(Metric.TG_PER_REQUEST, mapAllOrNone(samples, RequestMetrics::computeDecodeRate));
        put(Metric.PEAK_PER_REQUEST, mapAllOrNone(samples, RequestDetails::computePeakRate));
        put(Metric.TOKENS_PER_JOULE, mapNonNull(runs, RequestMetrics::computeTokensPerJoule));
        if (metrics.containsKey(Metric.TG) && !metrics.containsKey(Metric.PEAK)) {
            decodeWarnings.add(new CellWarning.NoPeak());
        }
        InterTokenLatency tokenLatency = InterTokenLatency.of(samples);
        if (tokenLatency != null) {
            put(Metric.GAP_P50, List.of(tokenLatency.p50Ms()));
            put(Metric.GAP_P99, List.of(tokenLatency.p99Ms()));
            put(Metric.GAP_MAX, List.of(tokenLatency.maxMs()));
        }
        double drafted = 0;
        double accepted = 0;
        for (Sample sample : samples) {
            drafted += requireNonNullElse(sample.counts().drafted(), 0);
            accepted += requireNonNullElse(sample.counts().accepted(), 0);
        }
        put(Metric.ACCEPTANCE, drafted > 0 ? List.of(accepted / drafted) : List.of());
    }

    /** The prefix was prefilled once for all runs, so a derived metric has no standard deviation. */
    private void deriveColdMetrics(List<Sample> probes) {
        List<Map<Metric, Double>> runs = mapNonNull(probes, coldEstimator::estimateProbe);
        for (Metric metric : List.of(Metric.PP, Metric.EST_PPT, Metric.E2E_TTFT, Metric.TTFR)) {
            Summary summary = Summary.of(mapAllOrNone(runs, run -> run.get(metric)));
            if (summary != null && runs.size() == probes.size()) {
                coldMetrics.put(metric.toCold(), requireNonNull(Summary.of(List.of(summary.mean()))));
            }
        }
    }

    private boolean deriveContextLoad(Sample sample) {
        Map<Metric, Double> values =
                row.testCase().concurrency() > 1 ? Map.of() : coldEstimator.estimateContextLoad(sample);
        values.forEach((metric, value) -> put(metric, List.of(value)));
        metrics.compute(Metric.PP_PER_REQUEST, (_, _) -> metrics.get(Metric.PP));
        return !values.isEmpty();
    }

    /** Only drafts prove speculation: several tokens in a chunk may be a delayed delivery. */
    private static boolean isSpeculatedRepetition(Sample sample) {
        boolean hasDrafts = requireNonNullElse(sample.counts().drafted(), 0) > 0;
        return hasDrafts && sample.output().outputClass().isRepetitive();
    }

    private void put(Metric metric, List<Double> values) {
        metrics.compute(metric, (_, _) -> Summary.of(values));
    }
}
