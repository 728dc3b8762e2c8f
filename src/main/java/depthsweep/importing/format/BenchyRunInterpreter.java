package depthsweep.importing.format;

import depthsweep.importing.table.TestLabel;
import depthsweep.importing.table.TestLabel.Kind;
import depthsweep.series.Metric;
import depthsweep.series.Summary;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Converts one llama-benchy run to points, inferring whether prefill was cold and each test's actual context. */
final class BenchyRunInterpreter {
    private BenchyRunInterpreter() {}

    /** {@code declaredCold} is null if the input does not state how prefill was measured. */
    static void addPoints(List<TestResultRow> results, @Nullable Boolean declaredCold, SeriesDraft draft) {
        boolean isBenchy = !draft.tool.equals(SeriesDraft.DEPTHSWEEP);
        List<TestLabel> labels = results.stream().map(TestResultRow::label).toList();
        List<TestLabel> probes =
                labels.stream().filter(label -> label.kind() == Kind.PP).toList();
        boolean isCold = declaredCold != null ? declaredCold : inferCold(results, probes);
        PromptSizeEstimator sizes = estimatePromptSizes(isBenchy ? results : List.of(), isCold);
        int promptTokens = probes.isEmpty() ? 0 : probes.getFirst().tokens();
        Set<TestLabel> seenPrefills = new HashSet<>();
        for (TestResultRow result : results) {
            TestLabel label = result.label();
            promptTokens = label.kind() == Kind.PP ? label.tokens() : promptTokens;
            if (result.metrics().isEmpty()) {
                continue;
            }
            if (label.kind() == Kind.CTX_TG) {
                draft.notes.add("The ctx_tg rows are ignored: the tg rows have the speed at the same depths.");
            } else if (label.isPrefill() && !seenPrefills.add(label)) {
                draft.notes.add("A prefill test is repeated for each tg size; the first result is used.");
            } else {
                boolean isWholePrompt = label.isPrefill() && (isCold || label.isContextLoad());
                int extraTokens = isWholePrompt ? label.tokens() : label.isPrefill() ? 0 : promptTokens;
                double context = sizes.estimateActualSize(label.depth() + extraTokens);
                result.metrics().forEach((metric, summary) -> {
                    if (!metric.isPerRequest() || (label.getClientCount() > 1 && !isWholePrompt)) {
                        draft.add(isWholePrompt ? metric.toCold() : metric, label, context, summary);
                    }
                });
            }
        }
        if (isBenchy && promptTokens == 0 && labels.stream().anyMatch(label -> label.kind() == Kind.TG)) {
            draft.notes.add("No pp row has the prompt size, so the context of generation is taken to be the depth.");
        }
        sizes.addNote(draft, "est_ppt");
        if (isBenchy && results.stream().anyMatch(BenchyRunInterpreter::hasEarlyFirstChunk)) {
            draft.notes.add("The first chunk arrived long before the first token, so llama-benchy's prefill speeds are"
                    + " too high; e2e_ttft is the actual latency.");
        }
    }

    /** Speed times duration is the processed token count: about pp if cached, about pp + depth if cold. */
    private static boolean inferCold(List<TestResultRow> results, List<TestLabel> probes) {
        if (results.stream().anyMatch(result -> result.label().isContextLoad())) {
            return false;
        }
        if (probes.stream().allMatch(label -> label.depth() == 0)) {
            return probes.stream().map(TestLabel::tokens).distinct().count() > 1;
        }
        int coldVotes = 0;
        for (TestResultRow result : results) {
            TestLabel label = result.label();
            Double countedTokens = estimateTokenCount(result, Metric.EST_PPT, Metric.TTFR, Metric.E2E_TTFT);
            if (countedTokens != null && label.depth() >= label.tokens() / 2.0) {
                double geometricMean = Math.sqrt((double) label.tokens() * (label.tokens() + label.depth()));
                coldVotes += countedTokens > geometricMean ? 1 : -1;
            }
        }
        return coldVotes >= 0;
    }

    private static PromptSizeEstimator estimatePromptSizes(List<TestResultRow> results, boolean isCold) {
        var sizes = new PromptSizeEstimator();
        for (TestResultRow result : results) {
            TestLabel label = result.label();
            Double countedTokens = estimateTokenCount(result, Metric.EST_PPT);
            boolean isWholePrompt = isCold || label.kind() == Kind.CTX_PP || label.depth() == 0;
            if (isWholePrompt && countedTokens != null && label.getClientCount() == 1) {
                sizes.add(label.depth() + label.tokens(), countedTokens);
            }
        }
        return sizes;
    }

    /** Uses the first of {@code durations} that the result has. */
    private static @Nullable Double estimateTokenCount(TestResultRow result, Metric... durations) {
        Map<Metric, Summary> metrics = result.metrics();
        Summary speed = metrics.get(result.label().getClientCount() > 1 ? Metric.PP_PER_REQUEST : Metric.PP);
        Stream<Metric> present = Stream.of(durations).filter(metrics::containsKey);
        Summary duration = present.findFirst().map(metrics::get).orElse(null);
        return PromptSizeEstimator.estimateTokenCount(speed, duration);
    }

    private static boolean hasEarlyFirstChunk(TestResultRow result) {
        Summary firstChunk = result.metrics().get(Metric.TTFR);
        Summary firstToken = result.metrics().get(Metric.E2E_TTFT);
        return firstChunk != null && firstToken != null && firstToken.mean() > 2 * firstChunk.mean() + 200;
    }
}
