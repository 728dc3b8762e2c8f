package depthsweep.importing.table;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.text.StringEscapeUtils;
import org.jspecify.annotations.Nullable;

/** Parses the subset of markdown used by tables and headings. Pasted text is too irregular for a conforming parser. */
public final class MarkdownParser {
    private static final int MAX_HEADING_LENGTH = 300;
    private static final Pattern ESCAPE_OR_MARKUP = Pattern.compile("\\\\(\\p{Punct})|[*`]");
    private static final Pattern ANSI_COLOR = Pattern.compile("\\e\\[[\\d;]{0,20}[mK]");
    private static final Pattern EMPHASIS_TAG = Pattern.compile("(?i)(?<!\\\\)</?(?:b|i|em|strong|code)>");
    private static final Pattern HEADING =
            Pattern.compile("#{1,6} (.+)|(?:<details[^>]*+>)?\\h*+<summary>(.+)</summary>"
                    + "|[-=]{3,}+ (.+) [-=]{3,}+|\\*\\*([^*]++)\\*\\*:?|([^:|<`]{1,60}+):");

    private MarkdownParser() {}

    /** Removes blockquote markers, ANSI colors and indentation. */
    public static String stripQuoting(String line) {
        String plain = line.contains("\033") ? ANSI_COLOR.matcher(line).replaceAll("") : line;
        return StringUtils.stripStart(plain, "> \u00a0\ufeff").replace('\u00a0', ' ');
    }

    /** Returns the plain text of each cell. The outer pipes are optional. */
    static List<String> parseCells(String line) {
        List<String> cells = new ArrayList<>();
        int start = line.startsWith("|") ? 1 : 0;
        for (int i = start; i < line.length(); i++) {
            if (line.charAt(i) == '\\') {
                i++;
            } else if (line.charAt(i) == '|') {
                cells.add(toPlainText(line.substring(start, i)));
                start = i + 1;
            }
        }
        if (start < line.length()) {
            cells.add(toPlainText(line.substring(start)));
        }
        return cells;
    }

    /** Removes emphasis and code markup, and unescapes characters. */
    static String toPlainText(String markdown) {
        String text = markdown.contains("<") ? EMPHASIS_TAG.matcher(markdown).replaceAll("") : markdown;
        boolean hasMarkup = StringUtils.containsAny(text, '\\', '*', '`');
        return (hasMarkup ? ESCAPE_OR_MARKUP.matcher(text).replaceAll("$1") : text).strip();
    }

    /** Returns true for the row of dashes under a header. */
    static boolean isDelimiterRow(String line) {
        return line.contains("-") && line.contains("|") && line.chars().allMatch(c -> "|-:+ \t".indexOf(c) >= 0);
    }

    /** Returns the text of a heading, HTML summary, banner, bold line or line ending in a colon; else null. */
    static @Nullable String parseHeading(String line) {
        Matcher heading = HEADING.matcher(line);
        if (line.length() > MAX_HEADING_LENGTH || !heading.matches()) {
            return null;
        }
        var text = new StringBuilder();
        heading.appendReplacement(text, "$1$2$3$4$5");
        return StringEscapeUtils.unescapeHtml4(toPlainText(text.toString()));
    }
}
