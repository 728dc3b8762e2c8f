package depthsweep.importing.table;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Infers the header of rows that were pasted without one, if only one format fits them. */
final class HeaderInferrer {
    private static final List<String> LATENCY_COLUMNS = List.of("ttfr (ms)", "est_ppt (ms)", "e2e_ttft (ms)");
    private static final List<String> SWEEP_COLUMNS =
            List.of("PP", "TG", "N_KV", "T_PP s", "S_PP t/s", "T_TG s", "S_TG t/s");
    private static final List<String> BATCHED_COLUMNS =
            List.of("PP", "TG", "B", "N_KV", "T_PP s", "S_PP t/s", "T_TG s", "S_TG t/s", "T s", "S t/s");
    private static final Pattern FILE_SIZE = Pattern.compile("[\\d.,]++ [GM]iB");
    /** Enough to include a pp row and a tg row. */
    private static final int MAX_INSPECTED_ROWS = 4;

    private HeaderInferrer() {}

    /** Returns the column names for the rows from {@code index}, or an empty list if no format fits. */
    static List<String> inferNames(List<String> lines, int index) {
        List<String> firstRow = MarkdownParser.parseCells(lines.get(index).strip());
        int testColumn = TestLabel.findIndex(firstRow);
        if (testColumn < 0) {
            List<String> names = firstRow.size() == SWEEP_COLUMNS.size() ? SWEEP_COLUMNS : BATCHED_COLUMNS;
            return isConsistent(firstRow, names) ? names : List.of();
        }
        int ppValues = 0;
        int tgValues = 0;
        boolean hasConcurrency = false;
        for (String line : lines.subList(index, Math.min(index + MAX_INSPECTED_ROWS, lines.size()))) {
            List<String> cells = MarkdownParser.parseCells(line.strip());
            if (TestLabel.findIndex(cells) == testColumn) {
                TestLabel label = TestLabel.of(cells.get(testColumn));
                Stream<String> values = cells.stream().skip(testColumn + 1L).filter(NumberParser::isNumber);
                int valueCount = (int) values.count();
                ppValues = Math.max(ppValues, label.isPrefill() ? valueCount : 0);
                tgValues = Math.max(tgValues, label.isPrefill() ? 0 : valueCount);
                hasConcurrency |= label.concurrency() > 0;
            }
        }
        List<String> speeds = hasConcurrency ? List.of("t/s (total)", "t/s (req)") : List.of("t/s");
        int peakCount = Math.max(0, tgValues - speeds.size());
        boolean hasLatencies = ppValues == speeds.size() + LATENCY_COLUMNS.size();
        if (Math.max(ppValues, tgValues) != speeds.size() && !(hasLatencies && peakCount <= speeds.size())) {
            return List.of();
        }
        List<String> names = new ArrayList<>();
        for (int i = 0; i < testColumn; i++) {
            names.add(i == 0 ? "model" : FILE_SIZE.matcher(firstRow.get(i)).matches() ? "size" : "column " + (i + 1));
        }
        names.add("test");
        names.addAll(speeds);
        names.addAll(List.of("peak t/s", "peak t/s (req)").subList(0, peakCount));
        names.addAll(hasLatencies ? LATENCY_COLUMNS : List.of());
        return List.copyOf(names);
    }

    /** In llama-sweep-bench and llama-batched-bench, generation speed times time equals the generated token count. */
    private static boolean isConsistent(List<String> cells, List<String> names) {
        if (cells.size() != names.size() || !cells.stream().allMatch(cell -> cell.matches("\\d{1,9}(\\.\\d{1,9})?"))) {
            return false;
        }
        Function<String, Double> value = name -> Double.valueOf(cells.get(names.indexOf(name)));
        double tokens = value.apply("TG") * (names.contains("B") ? value.apply("B") : 1);
        return Math.abs(value.apply("S_TG t/s") * value.apply("T_TG s") / tokens - 1) < 0.05;
    }
}
