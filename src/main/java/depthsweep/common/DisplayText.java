package depthsweep.common;

/** Makes untrusted text safe to print. */
public final class DisplayText {
    private DisplayText() {}

    /** Returns a series name or label as one line, without control characters or a home directory. */
    public static String sanitizeName(String name) {
        return HomeDirectory.redact(name).replaceAll("[\\p{Cc}\\u2028\\u2029]+", " ");
    }

    /** Replaces control characters other than newline and tab, which could inject terminal escape sequences. */
    public static String stripControlCharacters(String text) {
        return text.replaceAll("[\\p{Cc}&&[^\n\t]]", " ");
    }
}
