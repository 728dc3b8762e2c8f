package depthsweep.importing.format;

import depthsweep.importing.format.SeriesDraft.PointKey;
import depthsweep.importing.table.InputTable;
import depthsweep.importing.table.RowParseException;
import depthsweep.importing.table.TableColumns;
import depthsweep.series.Estimate;
import depthsweep.series.Metric;
import depthsweep.series.Point;
import depthsweep.series.Statistic;
import depthsweep.series.Summary;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Reads the output of {@code compare --format csv}. */
final class ComparisonCsvReader {
    private static final Map<String, Metric> METRICS = Stream.of(Metric.values())
            .collect(Collectors.toMap(metric -> TableColumns.toKey(metric.getId()), metric -> metric));

    private ComparisonCsvReader() {}

    static List<SeriesDraft> read(InputTable table) {
        Map<String, SeriesDraft> drafts = new LinkedHashMap<>();
        table.readRows(row -> {
            // Some programs omit an empty last cell. In the last row, a missing std may instead mean a truncated mean.
            boolean isLastRow = row.line() >= table.rows.getLast().line();
            if (isLastRow || row.cells().size() != table.columns.find("std")) {
                row.requireAligned();
            }
            Metric metric = METRICS.get(TableColumns.toKey(row.getText("metric")));
            Summary summary = row.parseSummary("mean", "std");
            if (metric == null) {
                throw RowParseException.forValue(row.getText("metric"), "a metric");
            }
            if (summary == null) {
                throw new RowParseException("no value for mean");
            }
            int depth = row.parseCount("depth");
            int tokens = row.parseCountOr(0, "tokens");
            int concurrency = row.parseCountOr(1, "concurrency");
            // For a fidelity metric, the std column is a 95% half-width.
            Statistic statistic =
                    metric.isFidelity() ? Estimate.ofHalfWidth(metric, summary.mean(), summary.stdDev()) : summary;
            drafts.computeIfAbsent(row.getText("series"), name -> new SeriesDraft(SeriesDraft.DEPTHSWEEP, table, name))
                    .add(metric, depth, tokens, concurrency, depth, statistic);
        });
        drafts.values().forEach(ComparisonCsvReader::inferContexts);
        return List.copyOf(drafts.values());
    }

    /**
     * The CSV has no contexts. Only tools that send a probe after the prefix report peak or ttfr, and for those the nth
     * row of a test belongs to the nth probe size.
     */
    private static void inferContexts(SeriesDraft draft) {
        boolean hasProbes = draft.points.stream()
                .anyMatch(p -> p.metric() == Metric.PEAK || p.metric().toCold() == Metric.COLD_TTFR);
        List<Integer> probeSizes = draft.points.stream()
                .filter(p -> p.metric().isPrefill() && p.probeSize() > 0)
                .map(Point::probeSize)
                .distinct()
                .sorted()
                .toList();
        boolean isFromLog = !hasProbes && isServerLog(draft.listPoints(Metric.PP));
        PromptSizeEstimator sizes = estimatePromptSizes(draft);
        sizes.addNote(draft, "ttfr");
        Map<PointKey, Integer> occurrences = new HashMap<>();
        draft.points.replaceAll(p -> {
            int context = p.depth();
            if (isFromLog && p.metric().toCold() != p.metric()) {
                context -= Math.min(context, p.probeSize());
            } else if (p.metric().isPrefill()) {
                context += p.metric().isCold() && (hasProbes || p.depth() == 0) ? p.probeSize() : 0;
            } else if (hasProbes && !probeSizes.isEmpty()) {
                int occurrence = occurrences.merge(PointKey.of(p), 1, Integer::sum) - 1;
                context += probeSizes.get(occurrence % probeSizes.size());
            }
            return SeriesDraft.copyPoint(p, p.metric(), sizes.estimateActualSize(context));
        });
    }

    /** ttfr includes latency, so it can prove that a prompt was shorter than its label, but not that it was longer. */
    private static PromptSizeEstimator estimatePromptSizes(SeriesDraft draft) {
        Map<PointKey, Summary> ttfrs = new HashMap<>();
        draft.listPoints(Metric.COLD_TTFR).forEach(p -> ttfrs.putIfAbsent(PointKey.of(p), p.getSummary()));
        var sizes = new PromptSizeEstimator();
        for (Point p : draft.listPoints(Metric.COLD_PP)) {
            Summary ttfr = ttfrs.get(new PointKey(Metric.COLD_TTFR, p.depth(), p.probeSize(), 1));
            Double countedTokens = PromptSizeEstimator.estimateTokenCount(p.getSummary(), ttfr);
            if (countedTokens != null && p.concurrency() == 1) {
                sizes.add(p.depth() + p.probeSize(), Math.min(countedTokens, p.depth() + p.probeSize()));
            }
        }
        return sizes;
    }

    /** In a server log, each prefill has its own size, and its depth is the context after it. */
    private static boolean isServerLog(List<Point> prefills) {
        return prefills.stream().allMatch(p -> p.depth() > p.probeSize())
                && prefills.stream().map(Point::depth).distinct().count() == prefills.size()
                && prefills.stream().map(Point::probeSize).distinct().count() > 1;
    }
}
