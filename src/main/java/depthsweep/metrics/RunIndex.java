package depthsweep.metrics;

import depthsweep.metrics.RunAttempts.Selection;
import depthsweep.samplelog.entry.Sample;
import depthsweep.samplelog.entry.TestCase;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** One variant's samples by table row, for both measuring and reporting. */
public final class RunIndex {
    // Stalls are attributed to the server once they reach both this count and this fraction of the runs.
    private static final int MIN_RECURRING_COUNT = 3;
    private static final double MIN_RECURRING_FRACTION = 0.05;

    private record RowKey(Sample.Role role, TestCase testCase) {}

    /** The attempts of one cell, and those selected for each phase. */
    record Row(TestCase testCase, boolean contextLoad, RunAttempts attempts, Selection prefill, Selection decode) {}

    private final Map<RowKey, RunAttempts> runsByKey = new HashMap<>();

    public RunIndex(List<Sample> samples) {
        samples.forEach(this::add);
    }

    /** A failed fill counts as an attempt at the probe of its test case. */
    public void add(Sample sample) {
        Sample.Role role = sample.role() == Sample.Role.FILL && !sample.isUsable() ? Sample.Role.PROBE : sample.role();
        if (role != Sample.Role.FILL && role != Sample.Role.RESTORE) {
            getRuns(role, sample.testCase()).add(sample);
        }
    }

    public RunAttempts getRuns(Sample.Role role, TestCase testCase) {
        return runsByKey.computeIfAbsent(new RowKey(role, testCase), _ -> new RunAttempts(List.of()));
    }

    List<Row> selectRows() {
        boolean prefillStallsRecur = hasRecurringStalls(Phase.PREFILL);
        boolean decodeStallsRecur = hasRecurringStalls(Phase.DECODE);
        List<Row> rows = new ArrayList<>();
        runsByKey.forEach((key, runs) -> {
            if (key.role() != Sample.Role.DRIFT) {
                Selection prefill = runs.select(Phase.PREFILL, prefillStallsRecur);
                Selection decode = runs.select(Phase.DECODE, decodeStallsRecur);
                rows.add(new Row(key.testCase(), key.role() == Sample.Role.CONTEXT, runs, prefill, decode));
            }
        });
        rows.sort(Comparator.comparing(Row::testCase, TestCase.ROW_ORDER).thenComparing(row -> !row.contextLoad()));
        return rows;
    }

    private boolean hasRecurringStalls(Phase phase) {
        Collection<RunAttempts> rows = runsByKey.values();
        int stallCount = rows.stream().mapToInt(runs -> runs.countStalls(phase)).sum();
        int runCount = rows.stream().mapToInt(RunAttempts::countRuns).sum();
        return stallCount >= Math.max(MIN_RECURRING_COUNT, MIN_RECURRING_FRACTION * runCount);
    }
}
