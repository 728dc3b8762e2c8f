package depthsweep.metrics;

import depthsweep.plan.Depth;
import depthsweep.plan.Plan;
import depthsweep.plan.Settings;
import depthsweep.samplelog.entry.SampleLogEntry;
import depthsweep.samplelog.entry.SampleLogEntry.VariantEntry;
import depthsweep.samplelog.entry.SweepHeader;
import depthsweep.series.Coverage;
import depthsweep.series.Metric;
import depthsweep.series.Series;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** The contents of a sample log, by variant. */
public final class SweepResult {
    private final SweepHeader header;
    private final String headerLine;
    private final Settings settings;
    private final List<VariantResult> variants;

    /** A sweep that was not read from a file, and so has an empty header line. */
    public SweepResult(SweepHeader header, List<? extends SampleLogEntry> entries) {
        this(header, "", header.plan(), entries);
    }

    /** {@code plan} is the one to report: that of {@code header}, without the secrets that format 1 stored. */
    public SweepResult(SweepHeader header, String headerLine, Plan plan, List<? extends SampleLogEntry> entries) {
        this.header = header;
        this.headerLine = headerLine;
        settings = plan.settings();
        Map<String, List<VariantEntry>> entriesByName = entries.stream()
                .filter(VariantEntry.class::isInstance)
                .map(VariantEntry.class::cast)
                .collect(Collectors.groupingBy(VariantEntry::variant));
        variants = plan.variants().stream()
                .map(variant ->
                        new VariantResult(variant, settings, entriesByName.getOrDefault(variant.name(), List.of())))
                .toList();
    }

    /** The header as stored, which does not change when the records do. */
    public String getHeaderLine() {
        return headerLine;
    }

    public SweepHeader getHeader() {
        return header;
    }

    public Settings getSettings() {
        return settings;
    }

    /** Every variant in plan order, including those that never ran. */
    public List<VariantResult> getVariants() {
        return variants;
    }

    /** A series for each variant that has at least one point. */
    public List<Series> listSeries() {
        return listAllSeries().stream()
                .filter(series -> !series.points().isEmpty())
                .toList();
    }

    /** A series for each variant, including those without points. */
    public List<Series> listAllSeries() {

        List<Integer> depths =
                settings.grid().depths().stream().map(Depth::tokens).toList();
        Set<Metric> expectedMetrics = EnumSet.of(settings.cache().noCache() ? Metric.COLD_PP : Metric.PP);
        if (settings.grid().tg().stream().anyMatch(tokenCount -> tokenCount > 1)) {
            expectedMetrics.add(Metric.TG);
        }
        return variants.stream()
                .map(variant -> variant.toSeries()
                        .withCoverage(new Coverage(
                                depths, settings.grid().concurrency(), expectedMetrics, variant.isFullyMeasured())))
                .toList();
    }

    /** Whether every variant finished, with a valid rate at each of its depths. */
    public boolean isFullyMeasured() {
        return variants.stream().allMatch(VariantResult::isFullyMeasured);
    }
}
