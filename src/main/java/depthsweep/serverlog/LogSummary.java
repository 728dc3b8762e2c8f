package depthsweep.serverlog;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;

/** The log lines worth showing to the user. Thread-safe. */
public final class LogSummary {
    private static final int MAX_NOTABLE_LINES = 20;
    private static final int MAX_TAIL_LINES = 15;
    private static final int MAX_LINE_LENGTH = 400;

    private static final List<String> OUT_OF_MEMORY_PHRASES = split("out of memory|outofmemory|outofdevicememory"
            + "|failed to allocate|unable to allocate|cannot allocate memory|bad_alloc|insufficient memory"
            + "|not enough memory");
    private static final List<String> ERROR_PHRASES =
            split("error:|error |error=|=error|failed|exception|ggml_assert|fatal|panic:|unsupported");
    private static final List<String> WARNING_PHRASES = split("re-processing|fallback|falling back|not supported"
            + "|truncating|truncated = 1|context shift|auto-asymmetric|boundary v|zero-padding|context size reduced"
            + "|cannot meet free memory|no usable gpu|preempt|retract");
    /** Dumps of settings or model metadata, which can contain any word, and a warning of every Ollama start. */
    private static final List<String> IGNORED_PHRASES =
            split("llama_model_loader: - |server config|server_args=|with config:|double registration");

    private static final Pattern NUMBERS = Pattern.compile("\\d+");
    private static final Pattern TIME_AND_LEVEL = Pattern.compile("^(?:\\d+(?:\\.\\d+){3} [A-Z] |time=\\S+ )");

    private final Map<String, String> notableByPattern = new LinkedHashMap<>();
    private final Deque<String> tail = new ArrayDeque<>();
    private final Deque<String> lastErrors = new ArrayDeque<>();

    public synchronized void addLine(String rawLine) {
        if (rawLine.isBlank()) {
            return;
        }
        String line = StringUtils.abbreviate(rawLine.stripTrailing(), MAX_LINE_LENGTH);
        tail.add(line);
        if (tail.size() > MAX_TAIL_LINES) {
            tail.remove();
        }
        String lowerCaseLine = line.toLowerCase(Locale.ROOT);
        if (containsAny(lowerCaseLine, IGNORED_PHRASES)) {
            return;
        }
        boolean isError =
                containsAny(lowerCaseLine, ERROR_PHRASES) || containsAny(lowerCaseLine, OUT_OF_MEMORY_PHRASES);
        if (isError || containsAny(lowerCaseLine, WARNING_PHRASES)) {
            String message = TIME_AND_LEVEL.matcher(line).replaceFirst("").strip();
            if (notableByPattern.size() < MAX_NOTABLE_LINES) {
                notableByPattern.putIfAbsent(NUMBERS.matcher(message).replaceAll(""), message);
            }
            // --fit logs a harmless failure whenever the user sets the GPU layer count.
            if (isError && !lowerCaseLine.contains("fit params")) {
                lastErrors.add(message);
                if (lastErrors.size() > MAX_TAIL_LINES) {
                    lastErrors.remove();
                }
            }
        }
    }

    /** Errors, fallbacks and forced re-processing, without lines that differ from an earlier one only in numbers. */
    public synchronized List<String> getNotableLines() {
        return List.copyOf(notableByPattern.values());
    }

    public synchronized List<String> getLastLines() {
        return List.copyOf(tail);
    }

    /** Discards the errors so far, so that none is reported as the cause of a later exit. */
    public synchronized void clearStartupErrors() {
        lastErrors.clear();
    }

    public synchronized boolean isOutOfMemory() {
        return findOutOfMemoryLine().isPresent();
    }

    private Optional<String> findOutOfMemoryLine() {
        return lastErrors.stream()
                .filter(line -> containsAny(line.toLowerCase(Locale.ROOT), OUT_OF_MEMORY_PHRASES))
                .findFirst();
    }

    /** The earliest of the recent errors, since later ones usually propagate it. */
    public synchronized Optional<String> findRootCauseLine() {
        return findOutOfMemoryLine().or(() -> Optional.ofNullable(lastErrors.peek()));
    }

    /** Substring searches cost less per line than one regular expression, and run while the server is measured. */
    private static List<String> split(String phrases) {
        return List.of(phrases.split("\\|", -1));
    }

    private static boolean containsAny(String lowerCaseLine, List<String> phrases) {
        return phrases.stream().anyMatch(lowerCaseLine::contains);
    }
}
