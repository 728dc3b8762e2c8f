package depthsweep.report.json;

import static depthsweep.report.SweepVariant.getModelName;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.annotation.JsonProperty;
import depthsweep.metrics.Phase;
import depthsweep.metrics.RequestDetails;
import depthsweep.metrics.ResultCell;
import depthsweep.metrics.SweepResult;
import depthsweep.metrics.VariantResult;
import depthsweep.report.ReportOptions;
import depthsweep.report.SweepVariant;
import depthsweep.samplelog.entry.Sample;
import depthsweep.samplelog.entry.SessionInfo;
import depthsweep.series.BenchyField;
import depthsweep.series.Summary;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** llama-benchy's JSON format. With several variants, each benchmark has extra fields that name its variant. */
public final class BenchyJson {
    private static final DateTimeFormatter TIMESTAMP =
            DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss'Z'", Locale.ROOT).withZone(ZoneOffset.UTC);

    /** llama-benchy's schema requires a number, and it writes 0 for a single run. */
    private record JsonStats(
            @JsonProperty("mean") double mean,
            @JsonProperty("std") double stdDev,
            @JsonProperty("values") List<Double> values) {}

    private BenchyJson() {}

    public static String render(SweepResult sweep, ReportOptions options) {
        List<VariantResult> variants = sweep.getVariants();
        List<VariantResult> connected =
                variants.stream().filter(result -> result.getSession() != null).toList();
        SessionInfo session = connected.isEmpty() ? null : connected.getFirst().getSession();
        Stream<String> models =
                (connected.isEmpty() ? variants : connected).stream().map(SweepVariant::getModelName);
        List<Supplier<Object>> benchmarks = new ArrayList<>();
        for (VariantResult result : connected) {
            result.getCells()
                    .forEach(cell -> benchmarks.add(() -> createBenchmark(result, cell, variants.size() > 1, options)));
        }
        Map<String, Object> report = new LinkedHashMap<>();
        report.put("version", "depthsweep " + sweep.getHeader().toolVersion());
        report.put("timestamp", TIMESTAMP.format(sweep.getHeader().startedAt()));
        report.put("latency_mode", sweep.getSettings().execution().latencyMode().getId());
        report.put("latency_ms", session == null ? 0.0 : requireNonNullElse(session.latencyMs(), 0.0));
        report.put("model", models.distinct().collect(joining(", ")));
        report.put(
                "prefix_caching_enabled", session != null && connected.stream().noneMatch(VariantResult::isCold));
        report.put("max_concurrency", Collections.max(sweep.getSettings().grid().concurrency()));
        report.put("benchmarks", benchmarks.stream().map(Supplier::get).iterator());
        return JsonWriter.write(report);
    }

    private static Map<String, @Nullable Object> createBenchmark(
            VariantResult result, ResultCell cell, boolean includeVariant, ReportOptions options) {
        Map<String, @Nullable Object> json = new LinkedHashMap<>();
        if (includeVariant) {
            json.put("series", result.getName());
            json.put("model", getModelName(result));
            json.put("prefix_caching_enabled", !result.isCold());
        }
        json.put("concurrency", cell.testCase().concurrency());
        json.put("context_size", cell.testCase().depth());
        json.put("prompt_size", cell.testCase().pp());
        json.put("response_size", cell.testCase().tg());
        json.put("is_context_prefill_phase", cell.contextLoad());
        for (BenchyField field : BenchyField.values()) {
            Summary summary = cell.metrics().get(field.metric);
            var stats =
                    summary == null ? null : new JsonStats(summary.mean(), summary.getStdDevOrZero(), summary.values());
            json.put(field.jsonName, stats);
        }
        List<List<Sample>> runs = cell.getRuns(Phase.DECODE);
        var totalRates = runs.stream().map(RequestDetails::computeRateOverTime);
        var requestRates = runs.stream()
                .map(batch -> batch.stream()
                        .map(sample -> RequestDetails.computeRateOverTime(List.of(sample)))
                        .toList());
        json.put("throughput_over_time", options.totalTimeSeries() ? totalRates.toList() : null);
        json.put("requests_throughput_over_time", options.requestTimeSeries() ? requestRates.toList() : null);
        return json;
    }
}
