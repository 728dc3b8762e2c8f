package depthsweep.report.markdown;

import static depthsweep.report.markdown.MarkdownEscaper.escape;
import static depthsweep.report.text.ValueFormatter.formatName;
import static depthsweep.report.text.ValueFormatter.formatSampling;
import static depthsweep.report.text.ValueFormatter.shortenText;
import static java.util.stream.Collectors.joining;

import depthsweep.analysis.Comparison;
import depthsweep.report.SweepVariant;
import depthsweep.report.text.ComparisonNotes;
import depthsweep.report.text.FindingFormatter;
import depthsweep.report.text.TradeOffFormatter;
import depthsweep.series.RunConditions;
import depthsweep.series.Series;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.commons.text.StringEscapeUtils;

/**
 * A comparison for pasting into an issue: the headline, summary tables, a chart, then collapsed full tables.
 *
 * @param variants the variants of stored sweeps by series name, including failed ones, which have no series
 */
public record ComparisonMarkdown(Comparison comparison, Map<String, SweepVariant> variants) {
    /** The maximum length of a GitHub comment, in characters. */
    public static final int MAX_LENGTH = 65_536;

    private static final int MAX_NOTES = 40;
    private static final int MAX_NOTE_LENGTH = 600;
    private static final int MAX_DOWNSAMPLED_DEPTHS = 128;
    private static final String FULL_DATA_HINT = " report.html and `--format csv` have every depth.\n";

    /** Returns at most {@link #MAX_LENGTH} characters. */
    public String render() {
        Map<String, SweepVariant> failed = new LinkedHashMap<>(variants);
        comparison.series().forEach(series -> failed.remove(series.name()));
        List<String> notes = new ArrayList<>();
        List<String> closingBlocks = new ArrayList<>();
        failed.forEach((name, variant) -> {
            notes.add(formatName(name) + " has no measurements; its section below has the reason.");
            closingBlocks.add(renderDetails(name, SweepMarkdown.renderVariant(variant.sweep(), variant.result())));
        });
        notes.addAll(ComparisonNotes.formatAll(comparison));
        closingBlocks.add(renderSetup());
        List<String> summary = List.of(
                renderHeadline(),
                renderBullets(TradeOffFormatter.formatAll(comparison)),
                ValuesTable.render(comparison),
                renderChart(),
                CurveSummaryTable.render(comparison),
                renderBullets(notes));

        String text = joinBlocks(List.of(summary, renderTables(this::renderFullTable), closingBlocks));
        if (text.length() > MAX_LENGTH) {
            List<String> tables = renderTables(series -> removePadding(renderFullTable(series)));
            text = joinBlocks(List.of(summary, tables, closingBlocks));
        }
        for (int depths = MAX_DOWNSAMPLED_DEPTHS; text.length() > MAX_LENGTH && depths >= 2; depths /= 2) {
            int maxDepths = depths;
            String notice = "To fit a GitHub comment, each table has at most " + depths + " depths and no footnotes.";
            List<String> tables = renderTables(series -> removePadding(SeriesTable.render(series, maxDepths)));
            text = joinBlocks(List.of(summary, List.of(notice + FULL_DATA_HINT), tables, closingBlocks));
        }
        return text.length() <= MAX_LENGTH ? text : joinWithinLimit(List.of(summary, closingBlocks));
    }

    /** A chart failure must not prevent the tables from being written. */
    private String renderChart() {
        try {
            return MermaidChart.render(comparison);
        } catch (RuntimeException e) {
            return escape("Cannot draw the chart: " + e) + "\n";
        }
    }

    private List<String> renderTables(Function<Series, String> renderer) {
        return comparison.series().stream()
                .map(series -> renderDetails(series.name(), renderer.apply(series)))
                .toList();
    }

    private String renderFullTable(Series series) {
        SweepVariant variant = variants.get(series.name());
        return variant == null
                ? SeriesTable.render(series, Integer.MAX_VALUE)
                : SweepMarkdown.renderVariant(variant.sweep(), variant.result());
    }

    /** Padding only helps in a terminal, and is about a third of a table's length. */
    private static String removePadding(String markdown) {
        return markdown.replaceAll("(?<=\\|) {2,}", " ");
    }

    private static String joinWithinLimit(List<List<String>> groups) {
        String notice =
                "To fit a GitHub comment, the full tables and other long sections are omitted." + FULL_DATA_HINT;
        List<String> keptBlocks = new ArrayList<>();
        int remainingLength = MAX_LENGTH - notice.length();
        for (String block : groups.stream().flatMap(List::stream).toList()) {
            if (block.length() < remainingLength) {
                keptBlocks.add(block);
                remainingLength -= block.length() + 1;
            }
        }
        return joinBlocks(List.of(keptBlocks, List.of(notice)));
    }

    private static String joinBlocks(List<List<String>> groups) {
        return groups.stream()
                .flatMap(List::stream)
                .filter(block -> !block.isEmpty())
                .collect(joining("\n"));
    }

    private String renderHeadline() {
        var headline = new FindingFormatter(comparison).formatHeadline();
        return ("**" + escape(headline.title()) + "** " + escape(headline.subtitle())).strip() + "\n";
    }

    private static String renderBullets(List<String> notes) {
        String list = notes.stream()
                .limit(MAX_NOTES)
                .map(note -> "- " + escape(shortenText(note, MAX_NOTE_LENGTH)) + "\n")
                .collect(joining());
        int omittedCount = notes.size() - MAX_NOTES;
        return list + (omittedCount > 0 ? "- And " + omittedCount + " more notes in report.html.\n" : "");
    }

    /** Lists the conditions needed to reproduce the runs. */
    private String renderSetup() {
        var text = new StringBuilder();
        for (Series series : comparison.series()) {
            RunConditions conditions = series.conditions();

            String settings = Stream.of(
                            conditions.model() == null ? null : "model " + conditions.model(),
                            conditions.hardware(),
                            conditions.build(),
                            conditions.kvType() == null ? null : "KV " + conditions.kvType(),
                            conditions.context() == null ? null : "context " + conditions.context(),
                            formatSampling(conditions))
                    .filter(Objects::nonNull)
                    .collect(joining("; "));
            String command = conditions.command();
            if (!settings.isEmpty() || command != null) {
                text.append("- " + escape(formatName(series.name()) + " ran with " + settings) + "\n");
            }
            if (command != null) {
                // An indented code block has no fence that the command could close.
                text.append("\n      " + shortenText(command, Integer.MAX_VALUE) + "\n\n");
            }
        }
        return text.isEmpty() ? "" : renderDetails("Setup", text.toString());
    }

    private static String renderDetails(String summary, String markdown) {
        // Escaping the at sign prevents a GitHub mention.
        String name = StringEscapeUtils.escapeHtml4(shortenText(summary, 200)).replace("@", "&#64;");
        return "<details><summary>" + name + "</summary>\n\n" + markdown.stripTrailing() + "\n\n</details>\n";
    }
}
