package depthsweep.importing.table;

import org.apache.commons.lang3.StringUtils;

/** A row is invalid. The row is skipped, and the import continues. */
public final class RowParseException extends RuntimeException {
    public RowParseException(String reason) {
        super(reason, null, false, false);
    }

    public static RowParseException forValue(String text, String expected) {
        return new RowParseException('"' + sanitize(text) + "\" is not " + expected);
    }

    /** Makes text from the input safe to quote in a message. */
    public static String sanitize(String text) {
        return StringUtils.abbreviate(text, 60).replaceAll("\\p{Cc}", " ");
    }
}
