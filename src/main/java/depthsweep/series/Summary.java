package depthsweep.series;

import static java.util.Objects.requireNonNullElse;

import java.util.List;
import org.hipparchus.stat.StatUtils;
import org.jspecify.annotations.Nullable;

/** A mean and the sample standard deviation, which is null for a single run. */
public record Summary(double mean, @Nullable Double stdDev, List<Double> values) implements Statistic {
    public Summary {
        values = List.copyOf(values);
    }

    /** Returns null if {@code values} is empty. */
    public static @Nullable Summary of(List<Double> values) {
        if (values.isEmpty()) {
            return null;
        }
        double[] array = values.stream().mapToDouble(Double::doubleValue).toArray();
        Double stdDev = array.length > 1 ? Math.sqrt(StatUtils.variance(array)) : null;
        return new Summary(StatUtils.mean(array), stdDev, values);
    }

    public double getStdDevOrZero() {
        return requireNonNullElse(stdDev, 0.0);
    }
}
