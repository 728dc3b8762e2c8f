package depthsweep.importing.format;

import depthsweep.common.FileNames;
import depthsweep.importing.table.InputRow;
import depthsweep.importing.table.InputTable;
import depthsweep.importing.table.NumberParser;
import depthsweep.importing.table.RowParseException;
import depthsweep.importing.table.TableColumns;
import depthsweep.importing.table.TestLabel;
import depthsweep.importing.table.TestLabel.Kind;
import depthsweep.series.BenchyField;
import depthsweep.series.Metric;
import depthsweep.series.Summary;
import depthsweep.serverlog.LoggedRequest.ThroughputSample;
import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Reads llama-benchy's JSON and CSV, which depthsweep also writes. */
final class LlamaBenchyReader {
    /** Matches {@code model (variant)}, where the variant may end in a parenthesized number. */
    private static final Pattern MODEL_AND_VARIANT = Pattern.compile("(.{1,200}) \\(([^()]++(?:\\(\\d++\\))?)\\)");

    /** With several variants, depthsweep's JSON has these properties on each benchmark instead of the root object. */
    private record SeriesKey(String name, String model, String caching) {}

    private record Generation(int depth, Collection<ThroughputSample> samples) {}

    private LlamaBenchyReader() {}

    static List<SeriesDraft> readCsv(InputTable table) {
        Map<String, RunGrouper> runsByVariant = new LinkedHashMap<>();
        var settingsReader = new RowSettingsReader(List.of());
        // A llama-benchy file has one model, so several models that all end in parentheses are a sweep's variants.
        Set<String> models =
                table.rows.stream().map(row -> row.getText("model")).collect(Collectors.toSet());
        boolean isDepthsweep = models.size() > 1 && models.stream().allMatch(MODEL_AND_VARIANT.asMatchPredicate());
        table.readRows(row -> {
            TestLabel label = TestLabel.of(row.getText("testname"));
            // A tg row ends in empty cells, which some programs omit.
            if (label.isPrefill() || row.cells().size() != table.columns.find("ttfrmean")) {
                row.requireAligned();
            }
            Matcher name = MODEL_AND_VARIANT.matcher(row.getText("model"));
            String variant = isDepthsweep && name.matches() ? name.group(2) : "";
            RunGrouper runs = runsByVariant.computeIfAbsent(variant, _ -> new RunGrouper(table, variant));
            TestResultRow result = readResult(row, label, field -> {
                String key = TableColumns.toKey(field.csvPrefix);
                return row.parseSummary(key + "mean", key + "std");
            });
            runs.add(variant.isEmpty() ? settingsReader.read(row) : Map.of("model", name.group(1)), result);
        });
        return runsByVariant.values().stream()
                .flatMap(runs -> runs.toBenchyDrafts(isDepthsweep, null).stream())
                .toList();
    }

    static List<SeriesDraft> readJson(InputTable table) {
        Map<SeriesKey, RunGrouper> runsBySeries = new LinkedHashMap<>();
        Map<SeriesKey, List<Generation>> generations = new HashMap<>();
        table.readRows(row -> {
            String model = FileNames.stripDirectories(getProperty(row, "model"));
            var key = new SeriesKey(row.getText("series"), model, getProperty(row, "prefix_caching_enabled"));
            List<TestResultRow> results = createLabels(row).stream()
                    .map(label -> readResult(
                            row, label, field -> parseSummary(row.json().path(field.jsonName))))
                    .toList();
            TestLabel tg = results.getLast().label();
            if (tg.kind() == Kind.TG && tg.getClientCount() == 1) {
                var samples = parseSamples(row.json().path("throughput_over_time"));
                generations.computeIfAbsent(key, _ -> new ArrayList<>()).add(new Generation(tg.depth(), samples));
            }
            RunGrouper runs = runsBySeries.computeIfAbsent(key, _ -> new RunGrouper(table, key.name()));
            results.forEach(result -> runs.add(model.isEmpty() ? Map.of() : Map.of("model", model), result));
        });
        boolean isDepthsweep = table.metadata.getOrDefault("version", "").startsWith(SeriesDraft.DEPTHSWEEP);
        List<SeriesDraft> drafts = new ArrayList<>();
        runsBySeries.forEach((key, runs) -> {
            Boolean declaredCold = key.caching().isEmpty() ? null : !Boolean.parseBoolean(key.caching());
            List<SeriesDraft> seriesDrafts = runs.toBenchyDrafts(isDepthsweep, declaredCold);
            if (seriesDrafts.size() == 1 && generations.containsKey(key)) {
                generations.get(key).forEach(run -> seriesDrafts.getFirst().addTimeSeries(run.depth(), run.samples()));
            }
            drafts.addAll(seriesDrafts);
        });
        return drafts;
    }

    private static String getProperty(InputRow row, String name) {
        return row.getTextOr(row.table().metadata.getOrDefault(name, ""), TableColumns.toKey(name));
    }

    /** Returns a benchmark's pp label and tg label. */
    private static List<TestLabel> createLabels(InputRow row) {
        int depth = row.parseCount("contextsize");
        int clients = row.parseCountOr(1, "concurrency");
        return Boolean.parseBoolean(row.getText("iscontextprefillphase"))
                ? List.of(new TestLabel(Kind.CTX_PP, 0, depth, clients), new TestLabel(Kind.CTX_TG, 0, depth, clients))
                : List.of(
                        new TestLabel(Kind.PP, row.parseCount("promptsize"), depth, clients),
                        new TestLabel(Kind.TG, row.parseCount("responsesize"), depth, clients));
    }

    private static TestResultRow readResult(
            InputRow row, TestLabel label, Function<BenchyField, @Nullable Summary> reader) {
        Map<Metric, Summary> metrics = new EnumMap<>(Metric.class);
        for (BenchyField field : BenchyField.values()) {
            if (field.metric.isPrefill() == label.isPrefill()) {
                metrics.computeIfAbsent(field.metric, _ -> reader.apply(field));
            }
        }
        return new TestResultRow(row.line(), label, metrics);
    }

    private static @Nullable Summary parseSummary(JsonNode node) {
        if (node.isNull() || node.isMissingNode()) {
            return null;
        }
        Double mean = NumberParser.parseNumber(node.path("mean"));
        if (mean == null) {
            throw RowParseException.forValue(node.toString(), "an object with a mean");
        }
        Double std = NumberParser.parseNumber(node.path("std"));
        return NumberParser.createSummary(mean, std, NumberParser.parseNumbers(node.path("values")));
    }

    /** Each pair counts the tokens of the preceding second, so pairs within the first second are skipped. */
    private static Collection<ThroughputSample> parseSamples(JsonNode runs) {
        Map<Long, ThroughputSample> samplesBySecond = new TreeMap<>();
        for (JsonNode item : runs.path(0)) {
            List<Double> pair = NumberParser.parseNumbers(item);
            if (pair.size() == 2 && pair.getFirst() >= 1) {
                var sample = new ThroughputSample(pair.getFirst() - 0.5, pair.getLast());
                samplesBySecond.putIfAbsent(pair.getFirst().longValue(), sample);
            }
        }
        return samplesBySecond.values();
    }
}
