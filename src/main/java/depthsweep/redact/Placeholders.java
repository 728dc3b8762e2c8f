package depthsweep.redact;

import java.util.regex.Pattern;

/** The stored text that replaces a hidden value. {@code resume} prompts for the value by its description. */
public final class Placeholders {
    /** Group 1 is the description. */
    static final Pattern PATTERN = Pattern.compile("<secret: ([^<>]+)>");

    // Parts of descriptions. They are stored, and parsed on resuming, so they must not be reworded.
    static final String SERVER_FLAG_PREFIX = "the server's ";
    static final String PLAN_VARIABLE_PREFIX = "the plan's ";
    static final String NUMBER_PREFIX = "the number ";
    static final String INDEX_SEPARATOR = " no. ";
    static final String OTHER_HOME = "another user's home directory";

    /** This user's home directory. A plain ~ may be the user's own text, which must not be expanded. */
    static final String OWN_HOME = "~{home}";

    private Placeholders() {}

    public static String format(String description) {
        return "<secret: " + description.replaceAll("[<>\\p{Cc}]", "_") + ">";
    }
}
