package depthsweep.metrics;

import depthsweep.samplelog.entry.Sample;
import depthsweep.samplelog.entry.TestCase;
import depthsweep.series.CellWarning;
import depthsweep.series.Metric;
import depthsweep.series.Summary;
import java.util.List;
import java.util.Map;

/**
 * The metrics of one test case: a pp row and a tg row of the table. Invalid metrics are omitted.
 *
 * @param contextLoad whether these are llama-benchy's {@code ctx_pp} and {@code ctx_tg} rows
 * @param metrics has prefill metrics under {@code PP}, {@code TTFR} and so on, even when measured cold
 * @param derivedColdMetrics the {@code COLD_} metrics, derived from the fills and probes up to this depth
 * @param promptTokens the server's mean prompt token count, which is the position where decoding began
 * @param runs the runs that each phase's rate is the mean of, each with one sample per client
 */
public record ResultCell(
        TestCase testCase,
        boolean contextLoad,
        Map<Metric, Summary> metrics,
        Map<Metric, Summary> derivedColdMetrics,
        double promptTokens,
        List<CellWarning> prefillWarnings,
        List<CellWarning> decodeWarnings,
        Map<Phase, List<List<Sample>>> runs) {

    public List<List<Sample>> getRuns(Phase phase) {
        return runs.getOrDefault(phase, List.of());
    }

    public boolean hasSpeed() {
        return metrics.containsKey(Metric.PP) || metrics.containsKey(Metric.TG);
    }
}
