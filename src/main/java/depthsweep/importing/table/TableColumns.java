package depthsweep.importing.table;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** A table's header. Lookups use {@link #toKey}, so they ignore case, spaces and underscores. */
public final class TableColumns {
    public static final int MAX_COUNT = 512;

    private final List<String> names = new ArrayList<>();
    private final List<String> keys = new ArrayList<>();
    private final Map<String, Integer> indexByKey = new HashMap<>();

    TableColumns(List<String> names) {
        names.forEach(this::add);
    }

    /** Keeps lowercase letters, digits and slashes, since llama-bench has both {@code ts} and {@code t/s}. */
    public static String toKey(String name) {
        var key = new StringBuilder(name.length());
        for (int i = 0; i < name.length(); i++) {
            char c = name.charAt(i);
            if (c == '/' || Character.isLetterOrDigit(c)) {
                key.append(Character.toLowerCase(c));
            }
        }
        return key.toString();
    }

    void add(String name) {
        keys.add(toKey(name));
        indexByKey.putIfAbsent(keys.getLast(), names.size());
        names.add(name);
    }

    /** Returns the index of the first of {@code candidateKeys} that the table has, or -1. */
    public int find(String... candidateKeys) {
        for (String key : candidateKeys) {
            Integer index = indexByKey.get(key);
            if (index != null) {
                return index;
            }
        }
        return -1;
    }

    public List<Integer> findAll(IntPredicate condition) {
        return IntStream.range(0, getCount()).filter(condition).boxed().toList();
    }

    public List<Integer> findByKey(Predicate<String> condition) {
        return findAll(index -> condition.test(keys.get(index)));
    }

    public boolean hasName(Pattern pattern) {
        return names.stream().anyMatch(pattern.asPredicate());
    }

    public boolean has(String... candidateKeys) {
        return find(candidateKeys) >= 0;
    }

    public int getCount() {
        return names.size();
    }

    public String getName(int index) {
        return names.get(index);
    }

    public String getKey(int index) {
        return keys.get(index);
    }
}
