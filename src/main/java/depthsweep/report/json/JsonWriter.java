package depthsweep.report.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import depthsweep.common.ExplicitJson;
import org.apache.commons.io.output.ByteArrayOutputStream;
import tools.jackson.core.util.DefaultIndenter;
import tools.jackson.core.util.DefaultPrettyPrinter;
import tools.jackson.core.util.Separators;
import tools.jackson.databind.ObjectWriter;

/** Writes indented JSON with LF line endings on every OS. */
final class JsonWriter {
    private static final Separators SEPARATORS =
            Separators.createDefaultInstance().withObjectNameValueSpacing(Separators.Spacing.AFTER);
    private static final ObjectWriter WRITER = ExplicitJson.MAPPER
            .writer()
            .with(new DefaultPrettyPrinter(SEPARATORS).withObjectIndenter(new DefaultIndenter("  ", "\n")));

    private JsonWriter() {}

    /** An iterator is written as an array, so its elements need not all be in memory. */
    static String write(Object value) {
        // A segmented byte buffer needs less than half the memory of a growing string.
        var bytes = new ByteArrayOutputStream();
        WRITER.writeValue(bytes, value);
        bytes.write('\n');
        return bytes.toString(UTF_8);
    }
}
