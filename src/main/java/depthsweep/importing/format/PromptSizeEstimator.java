package depthsweep.importing.format;

import depthsweep.common.NumberFormats;
import depthsweep.series.Summary;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Estimates a run's actual prompt sizes from speed times duration, which can differ from the sizes in the labels. */
final class PromptSizeEstimator {
    /** llama-benchy uses the server's token count only within 20% of its own, so a larger error is invalid. */
    private static final double MAX_RELATIVE_ERROR = 0.25;

    private static final double EQUAL_SIZE_TOLERANCE = 0.01;

    /** Actual size divided by nominal size, by nominal size. */
    private final NavigableMap<Integer, Double> scales = new TreeMap<>();

    static @Nullable Double estimateTokenCount(@Nullable Summary speed, @Nullable Summary durationMs) {
        if (speed == null || durationMs == null || speed.mean() == 0 || durationMs.mean() == 0) {
            return null;
        }
        // The product of the two means is too high by the product of their relative standard deviations.
        double bias = (speed.getStdDevOrZero() / speed.mean()) * (durationMs.getStdDevOrZero() / durationMs.mean());
        return speed.mean() * durationMs.mean() / 1000 / (1 + bias);
    }

    void add(int nominalTokens, double countedTokens) {
        double relativeError = Math.abs(countedTokens / nominalTokens - 1);
        if (relativeError <= MAX_RELATIVE_ERROR) {
            scales.putIfAbsent(nominalTokens, relativeError < EQUAL_SIZE_TOLERANCE ? 1 : countedTokens / nominalTokens);
        }
    }

    /** Scales {@code nominalTokens} by the ratio of the nearest known size at or below it. */
    double estimateActualSize(int nominalTokens) {
        Map.Entry<Integer, Double> nearest = scales.floorEntry(nominalTokens);
        nearest = nearest == null ? scales.firstEntry() : nearest;
        return nearest == null ? nominalTokens : Math.rint(nominalTokens * nearest.getValue());
    }

    /** {@code durationName} is the metric that the speeds were multiplied by. */
    void addNote(SeriesDraft draft, String durationName) {
        double scale = scales.isEmpty() ? 1 : scales.lastEntry().getValue();
        if (Math.abs(scale - 1) > 2 * EQUAL_SIZE_TOLERANCE) {
            draft.notes.add(
                    "By t/s x %s, the prompts were %s%% of their nominal size; curves are compared at the actual size."
                            .formatted(durationName, NumberFormats.formatFixed(100 * scale, 0)));
        }
    }
}
