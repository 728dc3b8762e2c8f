package depthsweep.report.json;

import static depthsweep.report.SweepVariant.getModelName;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import depthsweep.common.UserException;
import depthsweep.metrics.ResultCell;
import depthsweep.metrics.SweepResult;
import depthsweep.metrics.VariantResult;
import depthsweep.report.ReportOptions;
import depthsweep.report.text.NoteFormatter;
import depthsweep.samplelog.entry.SessionInfo;
import depthsweep.samplelog.entry.StartupInfo;
import depthsweep.samplelog.entry.TestCase;
import depthsweep.series.Metric;
import depthsweep.series.Summary;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A JSON array with one LocalMaxxing submission record per test case. Nothing is uploaded. */
public final class LocalMaxxingJson {
    private LocalMaxxingJson() {}

    /** Throws a {@code UserException} that names the flags if a required field is unknown. */
    public static String render(SweepResult sweep, ReportOptions options) {
        Set<String> missingFields = new LinkedHashSet<>();
        List<Supplier<Object>> records = new ArrayList<>();
        for (VariantResult result : sweep.getVariants()) {
            SessionInfo session = result.getSession();
            List<ResultCell> cells = result.getCells().stream()
                    .filter(cell -> !cell.contextLoad()
                            && cell.metrics().keySet().containsAll(List.of(Metric.TG, Metric.E2E_TTFT)))
                    .toList();
            if (session != null && !cells.isEmpty()) {
                var requiredFields = LocalMaxxingFields.collectRequired(result, session, options, missingFields);
                var engineFlags = createEngineFlags(result, session);
                String description = "depthsweep " + sweep.getHeader().toolVersion() + ", series " + result.getName()
                        + ", model " + getModelName(result) + ".";
                for (ResultCell cell : cells) {
                    records.add(() -> {
                        Map<String, @Nullable Object> json = new LinkedHashMap<>(requiredFields);
                        addMeasurements(cell, session, json);
                        json.put("engineFlags", engineFlags);
                        json.put("notes", description + formatNotes(cell));
                        return LocalMaxxingFields.removeNulls(json);
                    });
                }
            }
        }
        if (!missingFields.isEmpty()) {
            throw new UserException("LocalMaxxing requires fields that this sweep did not record: "
                    + String.join(", ", missingFields) + ". Add those flags to depthsweep report.");
        }
        return JsonWriter.write(records.stream().map(Supplier::get).iterator());
    }

    private static Map<String, @Nullable Object> createEngineFlags(VariantResult result, SessionInfo session) {
        StartupInfo startup = session.startup();
        String kvType = session.getEffectiveKvType();
        Map<String, @Nullable Object> flags = new LinkedHashMap<>();
        flags.put("commandSnippet", startup == null ? null : startup.formatShareableCommand());
        flags.put("kvCacheDtype", kvType == null ? result.getVariant().label() : kvType);
        flags.put("prefixCaching", !result.isCold());
        return LocalMaxxingFields.removeNulls(flags);
    }

    private static void addMeasurements(ResultCell cell, SessionInfo session, Map<String, @Nullable Object> json) {
        TestCase testCase = cell.testCase();
        int cachedTokens = session.cacheVerification().isCold() ? 0 : testCase.depth();
        json.put("engineVersion", session.server().build());
        json.put("tokSOut", getMean(cell, Metric.TG));
        json.put("tokSPrefill", getMean(cell, Metric.PP));
        json.put("ttftMs", getMean(cell, Metric.E2E_TTFT));
        json.put("promptTokens", testCase.depth() + testCase.pp() - cachedTokens);
        json.put("prefillTokens", cachedTokens);
        json.put("outputTokens", testCase.tg());
        json.put("contextLength", session.server().contextSize());
        json.put("batchSize", testCase.concurrency());
    }

    private static String formatNotes(ResultCell cell) {
        int runCount = requireNonNull(cell.metrics().get(Metric.TG)).values().size();
        return Stream.concat(cell.prefillWarnings().stream(), cell.decodeWarnings().stream())
                .distinct()
                .map(warning -> " " + NoteFormatter.format(warning))
                .collect(joining("", runCount == 1 ? " One run." : " Mean of " + runCount + " runs.", ""));
    }

    private static @Nullable Double getMean(ResultCell cell, Metric metric) {
        Summary summary = cell.metrics().get(metric);
        return summary == null ? null : summary.mean();
    }
}
