package depthsweep.progress;

import depthsweep.metrics.RequestMetrics;
import depthsweep.plan.Settings;
import depthsweep.samplelog.entry.Sample;
import depthsweep.samplelog.entry.TestCase;
import java.util.List;
import java.util.OptionalDouble;
import org.hipparchus.stat.regression.SimpleRegression;

/** Estimates a session's remaining time, from linear regressions of time per token on depth. */
final class EtaEstimator {
    /** The latest value is the prediction unless the regression has a positive slope. */
    private static final class LinearModel {
        final SimpleRegression regression = new SimpleRegression();
        double latestValue;

        void addPoint(double depth, double msPerToken) {
            regression.addData(depth, msPerToken);
            latestValue = msPerToken;
        }

        double estimateMsPerToken(double depth) {
            return regression.getSlope() > 0 ? Math.max(0, regression.predict(depth)) : latestValue;
        }
    }

    private final LinearModel prefill = new LinearModel();
    private final LinearModel decode = new LinearModel();
    private final Settings settings;
    private final int runCount;
    private final List<Integer> depths;
    private final boolean isCold;

    EtaEstimator(Settings settings, int runCount, List<Integer> depths, boolean isCold) {
        this.settings = settings;
        this.runCount = runCount;
        this.depths = depths;
        this.isCold = isCold;
    }

    void recordSample(Sample sample) {
        Double ppRate = RequestMetrics.computePrefillRate(sample);
        Double tgRate = RequestMetrics.computeDecodeRate(sample);
        // Actual counts differ by a few tokens between runs, which would give an unstable slope.
        TestCase size = sample.testCase();
        int promptTokens = size.depth() + size.pp();
        if (ppRate != null && sample.role() == Sample.Role.PROBE) {
            // The clients' prefills overlap.
            prefill.addPoint((promptTokens + (isCold ? 0 : size.depth())) / 2.0, 1e3 / ppRate / size.concurrency());
        }
        if (tgRate != null) {
            decode.addPoint(promptTokens, 1e3 / tgRate);
        }
    }

    /** Returns the time after {@code depth} at {@code concurrency}, or empty until a prefill has been measured. */
    OptionalDouble estimateRemainingMs(int depth, int concurrency) {
        List<Integer> laterDepths = depths.subList(depths.indexOf(depth) + 1, depths.size());
        double totalMs =
                estimateLevelMs(laterDepths, depth + settings.grid().pp().getLast(), concurrency);
        for (int level : settings.grid().concurrency()) {
            totalMs += level > concurrency ? estimateLevelMs(depths, 0, level) : 0;
        }
        return prefill.latestValue > 0 ? OptionalDouble.of(totalMs) : OptionalDouble.empty();
    }

    private double estimateLevelMs(List<Integer> levelDepths, int cachedTokens, int concurrency) {
        double totalMs = levelDepths.size() * settings.execution().coolDownSeconds() * 1e3;
        for (int depth : levelDepths) {
            totalMs += isCold ? 0 : concurrency * estimatePrefillMs(Math.min(cachedTokens, depth), depth);
            for (int pp : settings.grid().pp()) {
                double prefillMs = concurrency * estimatePrefillMs(isCold ? 0 : depth, depth + pp);
                for (int tg : settings.grid().tg()) {
                    totalMs += runCount * (prefillMs + tg * decode.estimateMsPerToken(depth + pp));
                }
            }
            cachedTokens = depth + settings.grid().pp().getLast();
        }
        return totalMs;
    }

    private double estimatePrefillMs(int startDepth, int endDepth) {
        return (endDepth - startDepth) * prefill.estimateMsPerToken((startDepth + endDepth) / 2.0);
    }
}
