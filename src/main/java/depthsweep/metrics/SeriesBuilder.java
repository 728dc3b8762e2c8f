package depthsweep.metrics;

import depthsweep.samplelog.entry.FidelityResult;
import depthsweep.samplelog.entry.HostInfo;
import depthsweep.samplelog.entry.ServerIdentity;
import depthsweep.samplelog.entry.ServerInfo;
import depthsweep.samplelog.entry.SessionInfo;
import depthsweep.samplelog.entry.StartupInfo;
import depthsweep.samplelog.entry.TestCase;
import depthsweep.series.CellWarning;
import depthsweep.series.Metric;
import depthsweep.series.Note;
import depthsweep.series.Point;
import depthsweep.series.RunConditions;
import depthsweep.series.Series;
import depthsweep.series.Series.ThroughputTimeSeries;
import depthsweep.series.Summary;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Converts one variant's cells to the series that charts and comparisons use. */
final class SeriesBuilder {
    private static final int MIN_TIME_SERIES_SECONDS = 4;

    private SeriesBuilder() {}

    static Series build(VariantResult result) {
        int firstTg = result.getSettings().grid().tg().getFirst();
        List<Point> points = new ArrayList<>();
        List<ThroughputTimeSeries> timeSeries = new ArrayList<>();
        Map<CellWarning, Set<Integer>> depthsByWarning = new LinkedHashMap<>();
        for (ResultCell cell : result.getCells()) {
            if (cell.contextLoad()) {
                continue;
            }
            TestCase testCase = cell.testCase();
            // Prefill does not depend on tg, so further tg sizes would only duplicate its points.
            addPoints(cell, result.isCold(), testCase.tg() == firstTg, points);
            cell.getRuns(Phase.DECODE).stream()
                    .filter(batch -> batch.size() == 1)
                    .findFirst()
                    .map(RequestMetrics::computeTimeSeries)
                    .filter(throughput -> throughput.seconds().length >= MIN_TIME_SERIES_SECONDS)
                    .ifPresent(timeSeries::add);
            Stream.concat(cell.prefillWarnings().stream(), cell.decodeWarnings().stream())
                    .map(warning -> depthsByWarning.computeIfAbsent(warning, _ -> new TreeSet<>()))
                    .forEach(depths -> depths.add(testCase.depth()));
        }
        List<FidelityResult> fidelityResults = result.listFidelityResults();
        for (FidelityResult fidelity : fidelityResults) {
            FidelityResult.Recall recall = fidelity.recall();
            if (recall != null && !recall.answers().isEmpty()) {
                List<Double> scores = Lists.mapNonNull(recall.answers(), answer -> answer.recalled() ? 1.0 : 0.0);
                points.add(Point.ofFidelity(Metric.RECALL, fidelity.depth(), scores));
            }
        }
        List<Note> notes = new ArrayList<>(VariantNotes.findAll(result));
        depthsByWarning.forEach((warning, depths) -> notes.add(new Note.Cells(warning, List.copyOf(depths))));
        return new Series(result.getName(), buildConditions(result), points, notes, timeSeries, fidelityResults, null);
    }

    private static void addPoints(ResultCell cell, boolean cold, boolean withPrefill, List<Point> points) {
        int depth = cell.testCase().depth();
        int pp = cell.testCase().pp();
        int concurrency = cell.testCase().concurrency();
        double promptTokens = cell.promptTokens();
        cell.metrics().forEach((metric, summary) -> {
            if (metric.isPerRequest() && (concurrency == 1 || (cold && metric.isPrefill()))) {
                return;
            }
            if (!metric.isPrefill()) {
                points.add(new Point(metric, depth, cell.testCase().tg(), concurrency, promptTokens, summary, false));
            } else if (withPrefill) {
                double context = cold ? promptTokens : Math.max(0, promptTokens - pp);
                points.add(new Point(cold ? metric.toCold() : metric, depth, pp, concurrency, context, summary, false));
            }
        });
        Map<Metric, Summary> derived = withPrefill ? cell.derivedColdMetrics() : Map.of();
        derived.forEach((metric, summary) -> points.add(new Point(metric, depth, pp, 1, promptTokens, summary, true)));
    }

    private static RunConditions buildConditions(VariantResult result) {
        SessionInfo session = result.getSession();
        if (session == null) {
            return RunConditions.UNKNOWN;
        }
        ServerInfo server = session.server();
        StartupInfo startup = session.startup();
        HostInfo host = session.host();
        VariantResult.Drift drift = result.computeDrift();

        // A resumed format-1 sweep has samples from sessions without an identity.
        boolean identified = result.getEntries(SessionInfo.class).stream().allMatch(entry -> entry.identity() != null);
        return new RunConditions.Builder()
                .withModel(server.model())
                .withHardware(host == null ? null : host.describe())
                .withBuild(server.describe())
                .withKvType(session.getEffectiveKvType())
                .withKvMib(startup == null ? null : startup.kvMib())
                .withContext(server.contextSize())
                .withTemperature(result.getSampling().temperature())
                .withCommand(startup == null ? null : startup.formatShareableCommand())
                .withDrift(drift == null ? null : Math.abs(drift.change()))
                .withIdentity(identified && session.identity() != null ? session.identity() : ServerIdentity.UNKNOWN)
                .build();
    }
}
