package depthsweep.series;

import java.util.List;
import java.util.Set;

/**
 * What a variant's plan requested, and whether it completed.
 *
 * @param depths as requested, before any range was trimmed to the server's context
 * @param speedMetrics {@code PP} or {@code COLD_PP}, and {@code TG} if more than one token was to be generated
 * @param complete whether it ran to the end, with a valid speed at each depth that fitted the context
 */
public record Coverage(List<Integer> depths, List<Integer> concurrencies, Set<Metric> speedMetrics, boolean complete) {
    public Coverage {
        depths = List.copyOf(depths);
        concurrencies = List.copyOf(concurrencies);
        speedMetrics = Set.copyOf(speedMetrics);
    }
}
