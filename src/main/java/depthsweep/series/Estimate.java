package depthsweep.series;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.util.List;
import org.hipparchus.distribution.continuous.TDistribution;
import org.jspecify.annotations.Nullable;

/**
 * A mean and its 95% confidence interval from {@code low} to {@code high}.
 *
 * @param halfWidth the distance from the mean to the further limit; null if the interval is unknown
 */
public record Estimate(double mean, @Nullable Double halfWidth, double low, double high, List<Double> values)
        implements Statistic {
    private static final double Z = 1.959964;

    /** Uses Wilson's interval for a proportion, whose values are 0 or 1, and Student's otherwise. */
    public static Estimate of(Metric metric, List<Double> values) {
        Summary summary = requireNonNull(Summary.of(values));
        double mean = summary.mean();
        int count = values.size();
        if (metric.getUnit() == Metric.Unit.FRACTION) {
            double weight = Z * Z / count;
            double center = (mean + weight / 2) / (1 + weight);
            double margin = Math.sqrt(weight * mean * (1 - mean) + weight * weight / 4) / (1 + weight);
            double low = Math.max(0, center - margin);
            double high = Math.min(1, center + margin);
            return new Estimate(mean, Math.max(mean - low, high - mean), low, high, summary.values());
        }
        if (count == 1) {
            return new Estimate(mean, null, mean, mean, summary.values());
        }
        double quantile = new TDistribution(count - 1).inverseCumulativeProbability(0.975);
        double margin = quantile * summary.getStdDevOrZero() / Math.sqrt(count);
        return new Estimate(mean, margin, mean - margin, mean + margin, summary.values());
    }

    /** For an imported value, of which only the half-width is known. */
    public static Estimate ofHalfWidth(Metric metric, double mean, @Nullable Double halfWidth) {
        double margin = requireNonNullElse(halfWidth, 0.0);
        return metric.getUnit() == Metric.Unit.FRACTION
                ? new Estimate(mean, halfWidth, Math.max(0, mean - margin), Math.min(1, mean + margin), List.of())
                : new Estimate(mean, halfWidth, mean - margin, mean + margin, List.of());
    }

    public double getHalfWidthOrZero() {
        return requireNonNullElse(halfWidth, 0.0);
    }
}
