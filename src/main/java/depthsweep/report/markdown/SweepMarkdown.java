package depthsweep.report.markdown;

import static depthsweep.common.NumberFormats.formatDepths;
import static depthsweep.common.NumberFormats.formatFixed;
import static depthsweep.report.SweepVariant.getModelName;
import static depthsweep.report.markdown.MarkdownEscaper.escape;
import static depthsweep.report.text.ValueFormatter.formatPercent;
import static depthsweep.report.text.ValueFormatter.formatSampling;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import depthsweep.analysis.Comparison;
import depthsweep.analysis.Downsampler;
import depthsweep.metrics.ResultCell;
import depthsweep.metrics.SweepResult;
import depthsweep.metrics.VariantResult;
import depthsweep.plan.ServerTarget;
import depthsweep.plan.Settings;
import depthsweep.plan.Variant;
import depthsweep.report.BenchyRow;
import depthsweep.report.SweepVariant;
import depthsweep.samplelog.entry.FidelityResult;
import depthsweep.samplelog.entry.SessionInfo;
import depthsweep.samplelog.entry.TestCase;
import depthsweep.series.Metric;
import depthsweep.series.RunConditions;
import depthsweep.series.Series;
import depthsweep.series.Summary;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A sweep as markdown: each variant's table, notes and run conditions. */
public final class SweepMarkdown {
    private static final DateTimeFormatter DATE = DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss 'UTC'", Locale.ROOT)
            .withZone(ZoneOffset.UTC);

    private static final int MAX_DETAIL_DEPTHS = 5;
    private static final String COLD_PP = "cold (the whole prompt, from an empty cache)";
    private static final String CACHED_PP = "at depth (the new tokens alone, on top of the cached depth)";

    private SweepMarkdown() {}

    /** Renders a comparison if the sweep has several variants and any of them has data. */
    public static String render(SweepResult sweep) {
        Map<String, SweepVariant> variants = SweepVariant.mapByName(sweep);
        Comparison comparison = variants.size() > 1 ? compareVariants(sweep) : null;
        var tables = variants.values().stream().map(variant -> renderVariant(sweep, variant.result()));
        return comparison == null
                ? tables.collect(joining("\n"))
                : new ComparisonMarkdown(comparison, variants).render();
    }

    /** Returns null if nothing was measured. If the baseline has no data, the first variant with data replaces it. */
    public static @Nullable Comparison compareVariants(SweepResult sweep) {
        List<Series> series = sweep.listSeries();
        String baseline = sweep.getSettings().baseline();
        boolean hasBaseline = series.stream().map(Series::name).anyMatch(name -> name.equals(baseline));
        return series.isEmpty() ? null : Comparison.of(series, hasBaseline ? baseline : null);
    }

    /** The result ends in a newline. */
    public static String renderVariant(SweepResult sweep, VariantResult result) {
        List<BenchyRow> rows = BenchyRow.listRows(result.getCells());
        List<String> notes = new SweepVariant(sweep, result).formatNotes();
        List<String> blocks = new ArrayList<>();
        blocks.add(rows.isEmpty() ? "Nothing was measured.\n" : BenchyTable.render(getModelName(result), rows));
        blocks.add(notes.stream().map(note -> "- " + escape(note) + "\n").collect(joining()));
        blocks.add(renderTokenLatency(result.getCells()));
        blocks.add(renderRecall(result.listFidelityResults()));
        blocks.add(renderFooter(sweep, result));
        blocks.removeIf(String::isEmpty);
        // Blank lines are required: a line directly after a table would be rendered as another row.
        return String.join("\n", blocks);
    }

    /** A list, not a table, so that neither readers nor importers mistake these latencies for speeds. */
    private static String renderTokenLatency(List<ResultCell> cells) {
        List<ResultCell> timedCells = new ArrayList<>(cells);
        timedCells.removeIf(cell -> cell.contextLoad() || !cell.metrics().containsKey(Metric.GAP_P50));
        if (timedCells.isEmpty()) {
            return "";
        }
        TestCase first = timedCells.getFirst().testCase();
        timedCells.removeIf(cell -> !cell.testCase()
                .equals(new TestCase(cell.testCase().depth(), first.pp(), first.tg(), first.concurrency())));
        String clients = first.concurrency() > 1 ? ", with " + first.concurrency() + " clients" : "";
        var text = new StringBuilder("Inter-token latency" + clients + ":\n\n");
        for (ResultCell cell : Downsampler.selectEvenly(timedCells, MAX_DETAIL_DEPTHS)) {
            Summary acceptance = cell.metrics().get(Metric.ACCEPTANCE);
            String suffix =
                    acceptance == null ? "" : "; " + formatPercent(acceptance.mean()) + " of drafted tokens accepted";
            text.append(formatBullet(cell.testCase().depth()) + "p50 " + formatMs(cell, Metric.GAP_P50) + ", p99 "
                    + formatMs(cell, Metric.GAP_P99) + ", max " + formatMs(cell, Metric.GAP_MAX) + suffix + "\n");
        }
        return text.toString();
    }

    private static String renderRecall(List<FidelityResult> results) {
        var text = new StringBuilder();
        for (FidelityResult result : results) {
            FidelityResult.Recall recall = result.recall();
            if (recall != null) {
                List<String> missed = recall.answers().stream()
                        .filter(answer -> !answer.recalled())
                        .map(answer -> answer.position().getId())
                        .toList();
                int count = recall.answers().size();
                text.append(formatBullet(result.depth()) + (count - missed.size()) + " of " + count);
                String positions = String.join(", ", new LinkedHashSet<>(missed));
                text.append(missed.isEmpty() ? "\n" : "; missed " + positions + "\n");
            }
        }
        return text.isEmpty() ? "" : "Inserted facts recalled:\n\n" + text;
    }

    private static String formatBullet(int depth) {
        return "- " + formatDepths(List.of(depth)) + ": ";
    }

    private static String formatMs(ResultCell cell, Metric metric) {
        return formatFixed(requireNonNull(cell.metrics().get(metric)).mean(), 2) + " ms";
    }

    private static String renderFooter(SweepResult sweep, VariantResult result) {
        Settings settings = sweep.getSettings();
        SessionInfo session = result.getSession();
        RunConditions conditions = result.toSeries().conditions();
        MetadataFooter footer = new MetadataFooter()
                .add("date", DATE.format(sweep.getHeader().startedAt()))
                .add("series", result.getName())
                .add("server", conditions.build())
                .add("kv", requireNonNullElse(conditions.kvType(), formatUnverifiedKvType(result.getVariant())))
                .add("context", conditions.context());
        if (session != null) {
            String latency = session.latencyMs() == null ? "" : " (" + formatFixed(session.latencyMs(), 2) + " ms)";
            String sampling = formatSampling(conditions);
            Long seed = result.getSampling().seed();
            footer.add("pp", result.isCold() ? COLD_PP : CACHED_PP)
                    .add("latency mode", settings.execution().latencyMode().getId() + latency)
                    .add("hardware", conditions.hardware())
                    .add("sampling", sampling == null || seed == null ? sampling : sampling + ", seed " + seed);
        }
        return "depthsweep (" + escape(sweep.getHeader().toolVersion()) + ")\n" + footer.finish(conditions);
    }

    private static String formatUnverifiedKvType(Variant variant) {
        if (variant.target() instanceof ServerTarget.Launched launched && launched.kv() != null) {
            return launched.kv() + " (asked for, not verified)";
        }
        return variant.label() == null ? "unknown" : variant.label() + " (stated, not verified)";
    }
}
