package depthsweep.common;

import java.util.Collection;
import java.util.Comparator;
import java.util.Locale;
import java.util.function.ToIntFunction;
import org.apache.commons.text.similarity.LevenshteinDistance;

/** Suggests a correction for a mistyped name. */
public final class SpellingSuggester {
    private SpellingSuggester() {}

    /** Returns " Did you mean X?" for the nearest candidate, or "" if its edit distance is too large. */
    public static String formatSuggestion(String input, Collection<String> candidates) {
        ToIntFunction<String> distance =
                candidate -> LevenshteinDistance.getDefaultInstance().apply(input.toLowerCase(Locale.ROOT), candidate);
        return candidates.stream()
                .min(Comparator.comparingInt(distance))
                .filter(candidate -> distance.applyAsInt(candidate) <= Math.max(2, input.length() / 2))
                .map(candidate -> " Did you mean " + candidate + "?")
                .orElse("");
    }
}
