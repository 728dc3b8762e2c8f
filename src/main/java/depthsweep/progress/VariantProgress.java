package depthsweep.progress;

import depthsweep.common.Clock;
import depthsweep.common.NumberFormats;
import depthsweep.metrics.RequestMetrics;
import depthsweep.plan.Plan;
import depthsweep.plan.Variant;
import depthsweep.samplelog.entry.Sample;
import depthsweep.samplelog.entry.SessionInfo;
import java.util.List;
import java.util.OptionalDouble;
import org.jspecify.annotations.Nullable;

/** One session's progress, folded from its events. */
final class VariantProgress {
    private final int totalCount;
    private final int laterVariantCount;
    private final EtaEstimator estimator;
    private final Clock clock;
    private final long startNanos;
    private int completedCount;
    private @Nullable Sample latestProbe;

    VariantProgress(Plan plan, int runCount, SessionInfo session, Clock clock) {
        this.clock = clock;
        List<Integer> depths = session.depths();
        totalCount = depths.size() * plan.settings().grid().concurrency().size();
        List<String> names = plan.variants().stream().map(Variant::name).toList();
        laterVariantCount = names.size() - 1 - names.indexOf(session.variant());
        estimator = new EtaEstimator(
                plan.settings(), runCount, depths, session.cacheVerification().isCold());
        startNanos = clock.nanoTime();
    }

    void recordSample(Sample sample) {
        estimator.recordSample(sample);
        if (sample.role() == Sample.Role.PROBE && sample.id().client() == 0) {
            latestProbe = sample;
        }
    }

    /** Counts the depth as completed, and returns its rates and the remaining time. */
    String completeDepth(int depth, int concurrency) {
        completedCount++;
        Double pp = latestProbe == null ? null : RequestMetrics.computePrefillRate(latestProbe);
        Double tg = latestProbe == null ? null : RequestMetrics.computeDecodeRate(latestProbe);
        latestProbe = null;
        String status =
                "depth " + NumberFormats.formatTokens(depth) + "  pp " + formatRate(pp) + "  tg " + formatRate(tg);
        OptionalDouble remainingMs = estimator.estimateRemainingMs(depth, concurrency);
        return remainingMs.isEmpty() ? status : status + formatRemainingTime(remainingMs.getAsDouble());
    }

    String formatCount() {
        return completedCount + "/" + totalCount;
    }

    String formatBar(int width) {
        int filledWidth = Math.round(width * completedCount / (float) totalCount);
        return "#".repeat(filledWidth) + "-".repeat(width - filledWidth);
    }

    private static String formatRate(@Nullable Double rate) {
        return rate == null ? "-" : NumberFormats.formatFixed(rate, rate < 100 ? 1 : 0) + " t/s";
    }

    /** Assumes that each later variant takes as long as this one. */
    private String formatRemainingTime(double remainingMs) {
        double variantMs = remainingMs + (clock.nanoTime() - startNanos) / 1e6;
        long seconds = (long) ((remainingMs + laterVariantCount * variantMs) / 1e3);
        String time = seconds < 100
                ? seconds + " s"
                : seconds < 6000
                        ? Math.round(seconds / 60.0) + " min"
                        : NumberFormats.formatFixed(seconds / 3600.0, 1) + " h";
        return seconds == 0 ? "" : "  ~" + time + " left";
    }
}
