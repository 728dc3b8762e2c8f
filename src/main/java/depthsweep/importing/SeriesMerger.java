package depthsweep.importing;

import depthsweep.importing.format.ComparisonTableReader;
import depthsweep.importing.format.SeriesDraft;
import depthsweep.importing.format.SeriesDraft.PointKey;
import depthsweep.importing.table.ImportDiagnostics;
import depthsweep.series.Point;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Merges the drafts that are parts of one series, and removes summaries that duplicate full tables. */
final class SeriesMerger {
    static final int MAX_SERIES = 1000;
    /** Bounds the memory and time of the analysis and the charts. */
    static final int MAX_POINTS = 100_000;
    /** A summary rounds to integers at worst. */
    private static final double ROUNDING_TOLERANCE = 0.5;

    private SeriesMerger() {}

    static List<SeriesDraft> merge(List<SeriesDraft> drafts, ImportDiagnostics diagnostics) {
        long pointCount = drafts.stream().mapToLong(SeriesDraft::countPoints).sum();
        diagnostics.checkLimit(pointCount, MAX_POINTS, "data points");
        List<SeriesDraft> merged = new ArrayList<>();
        Map<List<Object>, SeriesDraft> latestByKey = new HashMap<>();
        for (SeriesDraft draft : drafts) {
            List<Object> key = List.of(draft.tool, draft.heading, draft.settings, draft.conditions, draft.name);
            SeriesDraft earlier = latestByKey.get(key);
            if (!draft.points.isEmpty() && (earlier == null || !earlier.tryMerge(draft))) {
                merged.add(draft);
                latestByKey.put(key, draft);
                diagnostics.checkLimit(merged.size(), MAX_SERIES, "series");
            }
        }
        if (merged.stream().anyMatch(draft -> draft.isSummary)) {
            removeDuplicateSummaries(merged, diagnostics);
        }
        return merged;
    }

    private static void removeDuplicateSummaries(List<SeriesDraft> drafts, ImportDiagnostics diagnostics) {
        List<SeriesDraft> full =
                drafts.stream().filter(draft -> !draft.isSummary).toList();
        var fullMeans = full.stream().map(SeriesMerger::indexMeans).toList();
        Set<Integer> duplicateLines = new LinkedHashSet<>();
        drafts.removeIf(draft -> {
            if (draft.isSummary && !draft.name.isEmpty()) {
                return full.stream().anyMatch(other -> ComparisonTableReader.matchesSeries(draft.name, other.name));
            }
            boolean isDuplicate = draft.isSummary && fullMeans.stream().anyMatch(means -> hasMeans(draft, means));
            if (isDuplicate && duplicateLines.add(draft.line)) {
                diagnostics.report(draft.line, "this summary duplicates full tables, which are read instead.");
            }
            return isDuplicate;
        });
    }

    private static Map<PointKey, Double> indexMeans(SeriesDraft draft) {
        Map<PointKey, Double> means = new HashMap<>();
        draft.points.forEach(p -> means.putIfAbsent(toSummaryKey(p), p.getMean()));
        return means;
    }

    private static boolean hasMeans(SeriesDraft summary, Map<PointKey, Double> means) {
        return summary.points.stream()
                .mapToDouble(p -> p.getMean() - means.getOrDefault(toSummaryKey(p), Double.NaN))
                .allMatch(difference -> Math.abs(difference) <= ROUNDING_TOLERANCE);
    }

    /** A summary may omit the probe size and whether prefill was cold. */
    private static PointKey toSummaryKey(Point point) {
        return new PointKey(point.metric().toCold(), point.depth(), 0, point.concurrency());
    }
}
