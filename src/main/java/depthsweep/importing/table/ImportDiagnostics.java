package depthsweep.importing.table;

import depthsweep.common.MessageSink;
import depthsweep.common.UserException;

/** Reports the skipped lines and exceeded limits of one input. */
public final class ImportDiagnostics {
    /** Bounds memory: a parsed value takes up to 100 times its size in the input. */
    public static final int MAX_VALUES = 1_000_000;

    public static final int MAX_LINE_LENGTH = 1_000_000;
    public static final String LIMIT_HINT = "Keep only the results to compare.";
    private static final int MAX_REPORTED_LINES = 50;

    private final String name;
    private final MessageSink notices;
    private int skippedCount;
    private long valueCount;

    public ImportDiagnostics(String name, MessageSink notices) {
        this.name = name;
        this.notices = notices;
    }

    public void report(int line, String message) {
        notices.print(name + ": line " + line + ": " + message);
    }

    /** Reports a line whose values are not imported. */
    public void skip(int line, String reason) {
        if (++skippedCount <= MAX_REPORTED_LINES) {
            report(line, reason + "; skipped.");
        }
    }

    /** Counts table cells and JSON tokens, and throws above {@link #MAX_VALUES}. */
    void countValues(long count) {
        valueCount += count;
        checkLimit(valueCount, MAX_VALUES, "table cells and JSON tokens");
    }

    public boolean hasSkippedLines() {
        return skippedCount > 0;
    }

    public void finish() {
        if (skippedCount > MAX_REPORTED_LINES) {
            notices.print(name + ": " + (skippedCount - MAX_REPORTED_LINES) + " more lines were skipped.");
        }
    }

    public void checkLimit(long count, int limit, String unit) {
        if (count > limit) {
            throw createLimitError(limit + " " + unit);
        }
    }

    UserException createLimitError(String limit) {
        return new UserException(name + " exceeds the limit of " + limit + ". " + LIMIT_HINT);
    }
}
