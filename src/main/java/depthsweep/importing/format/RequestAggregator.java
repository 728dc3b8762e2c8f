package depthsweep.importing.format;

import depthsweep.samplelog.entry.TestCase;
import depthsweep.series.Metric;
import depthsweep.series.Summary;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Aggregates requests into the points of a draft. Requests with equal sizes and depth are runs of one point. */
final class RequestAggregator {
    /** A request is cold if at most this fraction of its prompt was cached. */
    private static final double MAX_COLD_CACHED_FRACTION = 0.01;

    private static final Map<Metric, Metric> PER_REQUEST = Map.of(
            Metric.PP, Metric.PP_PER_REQUEST, Metric.TG, Metric.TG_PER_REQUEST, Metric.PEAK, Metric.PEAK_PER_REQUEST);

    /**
     * A request's token counts.
     *
     * @param prompt the whole prompt, which is the context at the start of generation
     * @param testCase null unless the input is a depthsweep sweep; if null, the depth is {@code prompt}
     */
    record RequestSize(
            int prompt,
            int cached,
            int generated,
            int concurrency,
            @Nullable TestCase testCase) {
        boolean isCold() {
            return cached <= MAX_COLD_CACHED_FRACTION * prompt;
        }
    }

    private record RunKey(Metric metric, int depth, int pp, int tg, int concurrency) {}

    private record Runs(List<RequestSize> sizes, List<Double> values) {}

    private final SeriesDraft draft;
    private final Map<RunKey, Runs> runsByPoint = new LinkedHashMap<>();
    /** A sweep is cold or cached as a whole, and its probes at depth 0 do not show which. */
    private int coldVotes;

    RequestAggregator(SeriesDraft draft) {
        this.draft = draft;
    }

    /** Ignores a null {@code value}. Speeds are per request, and prefill values use the cached metric. */
    void add(RequestSize size, Metric requestMetric, @Nullable Double value) {
        if (value == null) {
            return;
        }
        Metric metric =
                size.concurrency() == 1 ? requestMetric : PER_REQUEST.getOrDefault(requestMetric, requestMetric);
        TestCase test = size.testCase();
        int newTokens = metric.isPrefill() ? size.prompt() - size.cached() : 0;
        RunKey key = test == null
                ? new RunKey(metric, size.prompt(), newTokens, 0, size.concurrency())
                : new RunKey(metric, test.depth(), test.pp(), metric.isPrefill() ? 0 : test.tg(), test.concurrency());
        if (test != null && metric.isPrefill() && test.depth() > 0) {
            coldVotes += size.isCold() ? 1 : -1;
        }
        Runs runs = runsByPoint.computeIfAbsent(key, _ -> new Runs(new ArrayList<>(), new ArrayList<>()));
        runs.sizes().add(size);
        runs.values().add(value);
    }

    SeriesDraft finish() {
        runsByPoint.forEach((key, runs) -> {
            RequestSize first = runs.sizes().getFirst();
            Summary summary = Summary.of(runs.values());
            double prompt = runs.sizes().stream().collect(Collectors.averagingInt(RequestSize::prompt));
            boolean isCold = first.testCase() == null ? first.isCold() : coldVotes > 0;
            if (!key.metric().isPrefill()) {
                IntStream generated = runs.sizes().stream().mapToInt(RequestSize::generated);
                int tg = key.tg() > 0 ? key.tg() : generated.reduce(0, Math::max);
                draft.add(key.metric(), key.depth(), tg, key.concurrency(), prompt, summary);
            } else if (!isCold) {
                double context = Math.max(0, prompt - key.pp());
                draft.add(key.metric(), key.depth(), key.pp(), key.concurrency(), context, summary);
            } else if (!key.metric().isPerRequest()) {
                draft.add(key.metric().toCold(), key.depth(), key.pp(), key.concurrency(), prompt, summary);
            }
            if (key.concurrency() > 1) {
                draft.notes.add("Overlapping requests have only per-request speeds, and no cold prefill speed.");
            }
        });
        return draft;
    }
}
