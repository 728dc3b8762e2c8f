package depthsweep.common;

import java.nio.file.Path;
import java.util.Objects;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.lang3.SystemUtils;

/** Converts between the user's home directory and "~". */
public final class HomeDirectory {
    /** The value of HOME if it is set, because Java's {@code user.home} ignores that variable. */
    public static final String PATH = findDirectory();

    private static final String USER_NAME = "[^/\\\\\\s\"'<>|:;,()\\[\\]]+";

    private static final Pattern ANY_HOME = Pattern.compile("(?<![\\w.~}>])(?:"
            + Stream.of(PATH, System.getProperty("user.home"), System.getenv("USERPROFILE"))
                    .filter(home -> home != null && home.length() > "C:\\".length())
                    .map(home -> Pattern.quote(home) + "(?![\\w.-])|")
                    .collect(Collectors.joining())
            + "(?:[A-Za-z]:|/mnt/[a-z]|/cygdrive/[a-z]|/[a-z])[/\\\\]++(?i:users)[/\\\\]++"
            // A Windows user name may contain spaces; these are matched only if a separator follows.
            + "(?:" + USER_NAME + "(?: " + USER_NAME + "){1,2}(?=\\\\)|" + USER_NAME + ")"
            + "|(?:/var|/usr|/export)?/(?:home|Users)/" + USER_NAME + "|/root(?![\\w.-]))");

    private HomeDirectory() {}

    /** Replaces any user's home directory in {@code text}, in Unix, macOS or Windows form, with ~. */
    public static String redact(String text) {
        return replaceAll(text, _ -> "~");
    }

    public static String replaceAll(String text, UnaryOperator<String> replacement) {
        return text.indexOf('/') < 0 && text.indexOf('\\') < 0
                ? text
                : ANY_HOME.matcher(text).replaceAll(home -> Matcher.quoteReplacement(replacement.apply(home.group())));
    }

    private static String findDirectory() {
        String variable = Objects.requireNonNullElse(System.getenv("HOME"), "");
        return SystemUtils.IS_OS_WINDOWS || variable.isEmpty()
                ? System.getProperty("user.home")
                : variable.replaceFirst("(?<=.)/+$", "");
    }

    public static String expandTilde(String argument) {
        return argument.startsWith("~/") || argument.startsWith("~\\") ? PATH + argument.substring(1) : argument;
    }

    /** Replaces the home directory with "~", so that a message omits the user name. */
    public static Path abbreviate(Path path) {
        return path.startsWith(PATH) ? Path.of("~").resolve(Path.of(PATH).relativize(path)) : path;
    }
}
