package depthsweep.redact;

import java.util.regex.Pattern;

/** Removes directory names from server output before it appears in a report. */
public final class PathRedactor {
    /** Matches a path that starts at a home directory or drive, or ends in a file extension, unlike a URL path. */
    private static final Pattern DIRECTORIES = Pattern.compile(
            "(?<![\\w:/\\\\.>])(?:(?:~|[A-Za-z]:)[/\\\\]++(?:[^\\s/\\\\'\"]++[/\\\\]++){0,40}+|/(?:[^\\s/'\"]++/){1,40}+(?=[^\\s/'\"]+\\.[a-z]))");

    private PathRedactor() {}

    public static String removeDirectories(String text) {
        return DIRECTORIES.matcher(text).replaceAll("");
    }
}
