package depthsweep.report.markdown;

import depthsweep.common.DisplayText;
import java.util.regex.Pattern;

/** Escapes markdown syntax in text from users and servers. */
final class MarkdownEscaper {
    /** An underscore inside a word, as in q8_0, is not emphasis. An at sign would be a GitHub mention. */
    private static final Pattern MARKUP =
            Pattern.compile("[\\\\`*\\[\\]<>|~&$]|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])|@(?=\\w)|^#");

    private MarkdownEscaper() {}

    /** Returns a single line, for a table cell or a sentence. */
    static String escape(String text) {
        return MARKUP.matcher(DisplayText.sanitizeName(text)).replaceAll("\\\\$0");
    }
}
