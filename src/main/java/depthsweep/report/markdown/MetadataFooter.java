package depthsweep.report.markdown;

import static depthsweep.common.NumberFormats.formatFixed;
import static depthsweep.report.markdown.MarkdownEscaper.escape;

import depthsweep.series.RunConditions;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** The line below a full table, from which {@code compare} parses the run conditions. */
final class MetadataFooter {
    private final StringJoiner fields = new StringJoiner(" | ", "", "\n");

    /** Ignores a null {@code value}. */
    MetadataFooter add(String name, @Nullable Object value) {
        if (value != null) {
            fields.add(name + ": " + escape(value.toString()));
        }
        return this;
    }

    /** Appends the KV size and the drift, and returns the line with a final newline. */
    String finish(RunConditions conditions) {
        add("kv size", conditions.kvMib() == null ? null : formatFixed(conditions.kvMib(), 2) + " MiB");
        add("drift", conditions.drift() == null ? null : formatFixed(100 * conditions.drift(), 1) + "%");
        return fields.toString();
    }
}
