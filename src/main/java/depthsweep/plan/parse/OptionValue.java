package depthsweep.plan.parse;

import static java.util.Objects.requireNonNullElse;

import depthsweep.common.DisplayText;
import depthsweep.common.HomeDirectory;
import depthsweep.common.SpellingSuggester;
import depthsweep.common.UserException;
import depthsweep.redact.CredentialPatterns;
import java.math.BigDecimal;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;

/**
 * An option's value from a flag or a plan file, and its parsers.
 *
 * @param origin its location, for messages: "--depth" or "plan.yaml line 3, depth"
 * @param directory the base of a relative path
 */
public record OptionValue(List<String> words, String origin, Path directory) {
    static final String DEFAULT_BASE_URL = "http://127.0.0.1:8080";

    private static final Pattern API_PATH = Pattern.compile("(/v1(/models|/completions|/chat/completions)?)?/*$");
    private static final Pattern QUOTED = Pattern.compile("\"([^\"]*+)\"|'([^']*+)'");
    private static final Pattern WORD = Pattern.compile("(?:" + QUOTED + "|[^\"'\\p{javaWhitespace}]++)++");
    private static final Pattern DECIMAL =
            Pattern.compile("(\\d{1,12}(\\.\\d{0,20})?|\\.\\d{1,20})([eE][-+]?\\d{1,2})?");
    private static final Pattern DURATION = Pattern.compile("(.*?) ?(ms|s|m|min|h)?", Pattern.DOTALL);
    private static final int MAX_SECONDS = 7 * 24 * 3600;

    public OptionValue {
        words = List.copyOf(words);
    }

    /** Also applied to command-line arguments, since no shell expands a quoted ~ and Windows shells expand none. */
    OptionValue expandHome() {
        return withWords(words.stream().map(HomeDirectory::expandTilde).toList());
    }

    UserException createError(String problem) {
        return new UserException(origin + ": " + problem);
    }

    void require(boolean condition, String problem) {
        if (!condition) {
            throw createError(problem);
        }
    }

    /** Redacts, abbreviates and quotes {@code text} for an error message. */
    static String quote(String text) {
        return "'" + StringUtils.abbreviate(DisplayText.sanitizeName(CredentialPatterns.redact(text)), 60) + "'";
    }

    OptionValue withWords(List<String> newWords) {
        return new OptionValue(newWords, origin, directory);
    }

    String getText() {
        require(!words.isEmpty() && !words.getLast().isBlank(), "the value is empty. Set a value, or omit the option.");
        return words.getLast().strip();
    }

    /** The value as a name or label that is safe to print. */
    String getDisplayName() {
        return DisplayText.sanitizeName(getText());
    }

    /** Splits at whitespace and commas. */
    List<String> splitItems() {
        List<String> items = words.stream()
                .flatMap(word -> Stream.of(word.split("[\\s\\h,]+")))
                .filter(item -> !item.isEmpty())
                .toList();
        require(!items.isEmpty(), "the list is empty. Add a value, or omit the option.");
        for (String item : items) {
            if (item.matches("(?i).*\\.ya?ml")) {
                throw createError(quote(item) + " was parsed as a value. Put the plan file before the flags.");
            }
        }
        return items;
    }

    /**
     * Splits a command into words, by the subset of shell syntax that is the same on every OS. Quotes group words. A
     * backslash is literal, as in a Windows path, unless it is a line continuation.
     */
    public List<String> splitCommand() {
        String line = words.getFirst().replaceAll("(?<=\\s)\\\\(?=\\s)", "");
        boolean isClosed = StringUtils.containsNone(QUOTED.matcher(line).replaceAll(""), "\"'");
        require(isClosed, "a quote is never closed. Close it, or write the command as a list of words.");
        Stream<String> quotedWords = WORD.matcher(line).results().map(MatchResult::group);
        return quotedWords.map(word -> QUOTED.matcher(word).replaceAll("$1$2")).toList();
    }

    boolean parseBoolean() {
        return switch (getText().toLowerCase(Locale.ROOT)) {
            case "true", "yes", "on" -> true;
            case "false", "no", "off" -> false;
            default -> throw createError(quote(getText()) + " is neither true nor false.");
        };
    }

    int parseInteger(int min, int max) {
        return SizeParser.parseSize(getText(), min, max, this);
    }

    double parseDecimal(double max) {
        return parseDecimal(getText(), 1, max);
    }

    double parseSeconds() {
        Matcher duration = DURATION.matcher(getText());
        String unit = duration.matches() ? requireNonNullElse(duration.group(2), "s") : "s";
        double scale = switch (unit) {
            case "ms" -> 0.001;
            case "m", "min" -> 60;
            case "h" -> 3600;
            default -> 1;
        };
        return parseDecimal(duration.group(1), scale, MAX_SECONDS);
    }

    private double parseDecimal(String number, double scale, double max) {
        if (!DECIMAL.matcher(number).matches() || Double.parseDouble(number) * scale > max) {
            throw createError(quote(getText()) + " is not a number from 0 to "
                    + BigDecimal.valueOf(max).stripTrailingZeros().toPlainString() + ", such as 2 or 0.5.");
        }
        return Double.parseDouble(number) * scale;
    }

    <T> T parseChoice(T[] choices, Function<T, String> getId) {
        List<String> ids = Stream.of(choices).map(getId).toList();
        int index = ids.indexOf(getText().toLowerCase(Locale.ROOT));
        if (index < 0) {
            throw createError(quote(getText()) + " is not one of " + String.join(", ", ids) + "."
                    + SpellingSuggester.formatSuggestion(quote(getText()).replace("'", ""), ids));
        }
        return choices[index];
    }

    /** Adds a scheme and removes a trailing /v1 or slash. User info and the query are kept. */
    String parseBaseUrl() {
        String url = getText();
        // The message omits the URL, which may contain a secret.
        String problem = "the value is not an http or https URL. Example: " + DEFAULT_BASE_URL + ".";
        try {
            URI uri = new URI(url.contains("://") ? url : "http://" + url).parseServerAuthority();
            String scheme = String.valueOf(uri.getScheme()).toLowerCase(Locale.ROOT);
            boolean hasHost = uri.getHost() != null && !uri.getHost().matches("\\d+|https?");
            require(scheme.matches("https?") && hasHost && uri.getPort() <= 65_535, problem);
            String query = uri.getRawQuery() == null ? "" : "?" + uri.getRawQuery();
            String path = API_PATH.matcher(uri.getRawPath()).replaceFirst("");
            return scheme + "://" + uri.getRawAuthority() + path + query;
        } catch (URISyntaxException _) {
            throw createError(problem);
        }
    }

    /** Absolute, so that {@code resume} finds it from any directory. */
    String resolvePath() {
        try {
            Path path = directory.resolve(HomeDirectory.expandTilde(getText()));
            return path.toAbsolutePath().normalize().toString();
        } catch (InvalidPathException e) {
            throw createError(quote(getText()) + " is not a valid path: " + e.getReason() + ".");
        }
    }
}
