package depthsweep.report.markdown;

import static java.util.Comparator.comparingInt;

import depthsweep.analysis.Curve;
import depthsweep.metrics.ResultCell;
import depthsweep.samplelog.entry.TestCase;
import depthsweep.series.Metric;
import depthsweep.series.Point;
import depthsweep.series.Series;
import depthsweep.series.Summary;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Converts a series' points to table cells, pairing each generation with the prompt that preceded it. */
final class SeriesCellBuilder {
    private static final List<Metric> PREFILL_COLUMNS =
            List.of(Metric.PP, Metric.PP_PER_REQUEST, Metric.TTFR, Metric.EST_PPT, Metric.E2E_TTFT);
    private static final List<Metric> GENERATION_COLUMNS =
            List.of(Metric.TG, Metric.TG_PER_REQUEST, Metric.PEAK, Metric.PEAK_PER_REQUEST);

    private final Series series;
    private final boolean cold;
    /** The keys, here and below, have a tg of 0. */
    private final Map<TestCase, Map<Metric, Summary>> prompts = new LinkedHashMap<>();
    /** llama-benchy's {@code ctx_pp} rows: the only cold metrics that share a table with cached ones. */
    private final Map<TestCase, Map<Metric, Summary>> contextLoads = new LinkedHashMap<>();

    private final Map<Integer, List<TestCase>> promptsByDepth;
    private final Map<Integer, List<TestCase>> promptsByEnd;

    SeriesCellBuilder(Series series) {
        this.series = series;
        cold = series.getPoints(Metric.PP).isEmpty()
                && !series.getPoints(Metric.COLD_PP).isEmpty();
        for (Metric column : PREFILL_COLUMNS) {
            for (Point point : series.getPoints(cold ? column.toCold() : column)) {
                getOrCreateRow(prompts, toPromptKey(point)).putIfAbsent(column, point.getSummary());
            }
            for (Point point : series.getPoints(column.toCold())) {
                if (!cold && point.probeSize() == 0) {
                    getOrCreateRow(contextLoads, toPromptKey(point)).putIfAbsent(column, point.getSummary());
                }
            }
        }
        promptsByDepth = prompts.keySet().stream().collect(Collectors.groupingBy(TestCase::depth));
        promptsByEnd = prompts.keySet().stream().collect(Collectors.groupingBy(SeriesCellBuilder::getPromptEnd));
    }

    boolean isCold() {
        return cold;
    }

    /** Whether generation started at the depth itself, with no preceding prompt, as in llama-bench. */
    boolean hasSeparateTests() {
        List<Point> generations = series.getPoints(Metric.TG);
        return series.points().stream().allMatch(point -> point.concurrency() == 1)
                && generations.stream().allMatch(point -> point.context() == point.depth())
                && generations.stream().anyMatch(point -> !prompts.containsKey(findPrecedingPrompt(point)));
    }

    /** Whether the actual prompt sizes differ from those in the labels. */
    boolean hasInexactLabels() {
        return series.getPoints(Metric.COLD_PP).stream()
                .anyMatch(point -> !Curve.isSamePosition(point.context(), getPromptEnd(toPromptKey(point))));
    }

    List<ResultCell> buildCells() {
        Map<TestCase, Map<Metric, Summary>> rowsByTestCase = new HashMap<>();
        Map<TestCase, Map<Metric, Summary>> prefillOnlyRows = new HashMap<>(prompts);
        for (Metric column : GENERATION_COLUMNS) {
            for (Point point : series.getPoints(column)) {
                TestCase prompt = findPrecedingPrompt(point);
                var testCase = new TestCase(prompt.depth(), prompt.pp(), point.probeSize(), prompt.concurrency());
                Map<Metric, Summary> summaries = getOrCreateRow(rowsByTestCase, testCase);
                summaries.putIfAbsent(column, point.getSummary());
                summaries.putAll(prompts.getOrDefault(prompt, Map.of()));
                prefillOnlyRows.remove(prompt);
            }
        }
        List<ResultCell> cells = new ArrayList<>();
        rowsByTestCase.forEach((testCase, summaries) -> cells.add(createCell(testCase, false, summaries)));
        prefillOnlyRows.forEach((prompt, summaries) -> cells.add(createCell(prompt, false, summaries)));
        contextLoads.forEach((prompt, summaries) -> cells.add(createCell(prompt, true, summaries)));
        cells.sort(Comparator.comparing(ResultCell::testCase, TestCase.ROW_ORDER));
        return cells;
    }

    /** A server log labels a prompt with the depth at its end; a table uses the depth at its start. */
    private static TestCase toPromptKey(Point prefill) {

        double end = prefill.context() + (prefill.metric().isCold() ? 0 : prefill.probeSize());
        int depth = end == prefill.depth() ? Math.max(0, prefill.depth() - prefill.probeSize()) : prefill.depth();
        return new TestCase(depth, prefill.probeSize(), 0, prefill.concurrency());
    }

    /** If the series has no such prompt, returns a placeholder that gives the generation the right context. */
    private TestCase findPrecedingPrompt(Point generation) {
        int context = (int) generation.context();
        int depth = generation.depth();
        List<TestCase> candidates = (context == depth ? promptsByEnd : promptsByDepth).getOrDefault(depth, List.of());
        return candidates.stream()
                .filter(prompt -> prompt.concurrency() == generation.concurrency())
                .min(comparingInt(prompt -> Math.abs(getPromptEnd(prompt) - context)))
                .orElse(new TestCase(depth, Math.max(0, context - depth), 0, generation.concurrency()));
    }

    private static Map<Metric, Summary> getOrCreateRow(Map<TestCase, Map<Metric, Summary>> rows, TestCase key) {
        return rows.computeIfAbsent(key, _ -> new EnumMap<>(Metric.class));
    }

    private static int getPromptEnd(TestCase prompt) {
        return prompt.depth() + prompt.pp();
    }

    private static ResultCell createCell(TestCase testCase, boolean contextLoad, Map<Metric, Summary> summaries) {
        int promptTokens = getPromptEnd(testCase);
        return new ResultCell(testCase, contextLoad, summaries, Map.of(), promptTokens, List.of(), List.of(), Map.of());
    }
}
