package depthsweep.metrics;

import depthsweep.samplelog.entry.Sample;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** List operations as loops, since a long report calls them for every sample. */
final class Lists {
    private Lists() {}

    /** Empty unless every item has a value: a mean over some runs could contradict the row's other metrics. */
    static <T> List<Double> mapAllOrNone(List<T> items, Function<T, @Nullable Double> getter) {
        List<Double> values = mapNonNull(items, getter);
        return values.size() == items.size() ? values : List.of();
    }

    static List<Sample> flatten(List<List<Sample>> batches) {
        List<Sample> samples = new ArrayList<>(batches.size());
        batches.forEach(batch -> batch.forEach(samples::add));
        return samples;
    }

    static <T, R> List<R> mapNonNull(List<T> items, Function<T, @Nullable R> getter) {
        List<R> values = new ArrayList<>(items.size());
        for (T item : items) {
            R value = getter.apply(item);
            if (value != null) {
                values.add(value);
            }
        }
        return values;
    }
}
