package depthsweep.common;

import static java.util.Objects.requireNonNullElse;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Removes directories, which can identify a user, from paths. Accepts Unix and Windows paths on every platform. */
public final class FileNames {
    private static final Pattern PATH = Pattern.compile(
            "(?s)(-[\\w-]+=)?(?:[/\\\\~]|\\.\\.?[/\\\\]|[A-Za-z]:[/\\\\])(?:.*[/\\\\])?([^/\\\\]+)[/\\\\]*");
    private static final Pattern WORD = Pattern.compile("\\S+");

    private FileNames() {}

    /** Replaces each path in {@code text} with its file name. */
    public static String stripDirectories(String text) {
        return WORD.matcher(stripDirectory(text))
                .replaceAll(word -> Matcher.quoteReplacement(stripDirectory(word.group())));
    }

    /** Also handles {@code --flag=PATH}. Other text, such as {@code org/model}, is unchanged. */
    public static String stripDirectory(String text) {
        Matcher matcher = PATH.matcher(text);
        return matcher.matches() ? requireNonNullElse(matcher.group(1), "") + matcher.group(2) : text;
    }
}
