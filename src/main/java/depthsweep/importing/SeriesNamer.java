package depthsweep.importing;

import static java.util.Objects.requireNonNullElse;

import depthsweep.common.FileNames;
import depthsweep.importing.format.SeriesDraft;
import depthsweep.series.Series;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Gives each series the shortest distinguishing name, from its settings, then its heading, then the file name. */
final class SeriesNamer {
    /** Other columns' values are prefixed with the column name, as in {@code ngl=99}. */
    private static final Set<String> UNPREFIXED_COLUMNS =
            Set.of("model", "kv", "backend", "file", "hardware", "gpu", "cpu", "");

    private SeriesNamer() {}

    static List<Series> assignNames(List<SeriesDraft> drafts, String fileName) {
        drafts.stream()
                .flatMap(draft -> draft.settings.keySet().stream())
                .distinct()
                .forEach(column -> extendNames(drafts, draft -> formatSetting(draft, column), false));
        extendNames(drafts, draft -> FileNames.stripDirectories(draft.heading), true);
        extendNames(drafts, draft -> draft.tool, true);
        extendNames(drafts, draft -> requireNonNullElse(draft.conditions.build(), ""), false);
        for (SeriesDraft draft : drafts) {
            String name = draft.name.isEmpty() ? fileName : draft.name;
            draft.name = name.replaceAll("\\p{Cc}+", " ").strip();
        }
        Map<String, List<SeriesDraft>> groups = groupByName(drafts);
        groups.forEach((name, group) -> {
            Iterator<String> unusedNames = IntStream.iterate(1, number -> number + 1)
                    .mapToObj(number -> name + " (" + number + ")")
                    .filter(numbered -> !groups.containsKey(numbered))
                    .iterator();
            group.forEach(draft -> draft.name = group.size() > 1 ? unusedNames.next() : name);
        });
        return drafts.stream().map(SeriesDraft::toSeries).toList();
    }

    private static String formatSetting(SeriesDraft draft, String column) {
        String value = draft.settings.getOrDefault(column, "");
        return value.isEmpty() || UNPREFIXED_COLUMNS.contains(column) ? value : column + "=" + value;
    }

    /** Appends a detail to the names in each group of equal names whose details differ. */
    private static void extendNames(
            List<SeriesDraft> drafts, Function<SeriesDraft, String> getter, boolean canReplace) {
        groupByName(drafts).forEach((name, group) -> {
            if (group.stream().map(getter).distinct().count() > 1) {
                for (SeriesDraft draft : group) {
                    String detail = getter.apply(draft);
                    draft.name = canReplace && detail.contains(name) ? detail : (name + " " + detail).strip();
                }
            }
        });
    }

    private static Map<String, List<SeriesDraft>> groupByName(List<SeriesDraft> drafts) {
        return drafts.stream().collect(Collectors.groupingBy(draft -> draft.name));
    }
}
