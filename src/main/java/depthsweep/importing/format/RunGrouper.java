package depthsweep.importing.format;

import depthsweep.importing.table.InputTable;
import depthsweep.importing.table.TestLabel;
import depthsweep.importing.table.TestLabel.Kind;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** Groups a table's rows into runs by their settings. A test that repeats with equal settings starts a new run. */
final class RunGrouper {
    /** In llama-benchy, a pp row and the tg row below it are one request, so a label may repeat in different pairs. */
    private record TestKey(TestLabel label, int pairedTokens) {}

    private final InputTable table;
    private final String seriesName;
    private final Map<Map<String, String>, List<TestResultRow>> resultsBySettings = new LinkedHashMap<>();

    RunGrouper(InputTable table) {
        this(table, table.metadata.getOrDefault("series", ""));
    }

    RunGrouper(InputTable table, String seriesName) {
        this.table = table;
        this.seriesName = seriesName;
    }

    void add(Map<String, String> settings, TestResultRow result) {
        // In a depthsweep table, the footnotes already explain a missing value.
        if (result.metrics().isEmpty() && !table.metadata.containsKey("series")) {
            String phase = result.label().isPrefill() ? "prefill" : "generation";
            table.diagnostics.skip(result.line(), "the row has no " + phase + " value");
        }
        resultsBySettings.computeIfAbsent(settings, _ -> new ArrayList<>()).add(result);
    }

    /** For tools that run each test separately at the depth in its label, as llama-bench does. */
    List<SeriesDraft> toLlamaBenchDrafts(String tool) {
        return createDrafts(tool, false, (run, draft) -> {
            for (TestResultRow result : run) {
                TestLabel label = result.label();
                result.metrics().forEach((metric, summary) -> draft.add(metric, label, label.depth(), summary));
            }
        });
    }

    List<SeriesDraft> toBenchyDrafts(boolean isDepthsweep, @Nullable Boolean declaredCold) {
        String tool = isDepthsweep ? SeriesDraft.DEPTHSWEEP : "llama-benchy";
        return createDrafts(tool, true, (run, draft) -> BenchyRunInterpreter.addPoints(run, declaredCold, draft));
    }

    private List<SeriesDraft> createDrafts(
            String tool, boolean isPaired, BiConsumer<List<TestResultRow>, SeriesDraft> pointAdder) {
        List<SeriesDraft> drafts = new ArrayList<>();
        resultsBySettings.forEach((settings, results) -> {
            for (List<TestResultRow> run : splitRuns(results, isPaired)) {
                var draft = new SeriesDraft(tool, table, settings);
                draft.name = seriesName;
                draft.conditions = RowSettingsReader.parseConditions(settings, table.metadata);
                pointAdder.accept(run, draft);
                drafts.add(draft);
            }
        });
        return drafts;
    }

    private List<List<TestResultRow>> splitRuns(List<TestResultRow> results, boolean isPaired) {
        List<List<TestResultRow>> runs = new ArrayList<>(List.of(new ArrayList<>()));
        // Empty and context-load rows cannot identify a repeat, so they join the run of the next other row.
        List<TestResultRow> pending = new ArrayList<>();
        Map<TestKey, TestResultRow> resultsByTest = new HashMap<>();
        for (int i = 0; i < results.size(); i++) {
            TestResultRow result = results.get(i);
            var test = new TestKey(result.label(), isPaired ? getPairedTokens(results, i) : 0);
            TestResultRow earlier = resultsByTest.get(test);
            if (result.label().isContextLoad() || result.metrics().isEmpty()) {
                pending.add(result);
            } else if (earlier != null && earlier.metrics().equals(result.metrics())) {
                table.diagnostics.skip(result.line(), "the row duplicates line " + earlier.line());
            } else {
                if (earlier != null) {
                    runs.add(new ArrayList<>());
                    resultsByTest = new HashMap<>();
                }
                resultsByTest.put(test, result);
                runs.getLast().addAll(pending);
                runs.getLast().add(result);
                pending.clear();
            }
        }
        runs.getLast().addAll(pending);
        return runs;
    }

    /** Returns the token count of the tg row below a pp row, or of the pp row above a tg row; 0 if there is none. */
    private static int getPairedTokens(List<TestResultRow> results, int index) {
        TestLabel label = results.get(index).label();
        int pairedIndex = label.isPrefill() ? index + 1 : index - 1;
        if (pairedIndex < 0 || pairedIndex >= results.size()) {
            return 0;
        }
        TestLabel paired = results.get(pairedIndex).label();
        boolean isSameRequest = paired.kind() == (label.isPrefill() ? Kind.TG : Kind.PP)
                && paired.depth() == label.depth()
                && paired.getClientCount() == label.getClientCount();
        return isSameRequest ? paired.tokens() : 0;
    }
}
