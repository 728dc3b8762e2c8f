package depthsweep.importing.table;

import static depthsweep.importing.table.ImportDiagnostics.MAX_LINE_LENGTH;
import static depthsweep.importing.table.ImportDiagnostics.MAX_VALUES;
import static java.util.Objects.requireNonNullElseGet;

import java.io.IOException;
import java.io.Reader;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import org.apache.commons.io.input.SequenceReader;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.exc.StreamConstraintsException;
import tools.jackson.core.exc.StreamReadException;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.core.json.JsonReadFeature;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Parses consecutive JSON values as tables with one row per object. A nested list of objects, such as llama-benchy's
 * benchmarks, is a separate table. Objects are parsed one at a time, so a syntax error loses only one.
 */
final class JsonTableParser {
    private static final int MAX_NESTING = 32;
    private static final StreamReadConstraints LIMITS = StreamReadConstraints.builder()
            .maxNestingDepth(MAX_NESTING)
            .maxTokenCount(MAX_VALUES)
            .maxStringLength(MAX_LINE_LENGTH)
            .build();
    private static final JsonMapper MAPPER = JsonMapper.builder(
                    JsonFactory.builder().streamReadConstraints(LIMITS).build())
            .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS, JsonReadFeature.ALLOW_TRAILING_COMMA)
            .disable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
            .build();

    private final JsonParser parser;
    private final int firstIndex;
    private final IntFunction<InputTable> tableFactory;
    private @Nullable InputTable objectTable;
    /** The first line of the object being parsed; 0 between objects. */
    private int openObjectLine;

    JsonTableParser(List<String> lines, int firstIndex, IntFunction<InputTable> tableFactory) {
        parser = MAPPER.createParser(createReader(lines.listIterator(firstIndex)));
        this.firstIndex = firstIndex;
        this.tableFactory = tableFactory;
    }

    /** Returns the index of the first line after the JSON. */
    int parse(ImportDiagnostics diagnostics, int lineCount) {
        try (parser) {
            int nextIndex = readValues(diagnostics, lineCount);
            diagnostics.countValues(parser.currentTokenCount());
            return nextIndex;
        } catch (StreamConstraintsException _) {
            throw diagnostics.createLimitError(MAX_NESTING + " nesting levels, " + MAX_VALUES + " tokens or "
                    + MAX_LINE_LENGTH + " characters per value in the JSON at line " + (firstIndex + 1));
        }
    }

    private int readValues(ImportDiagnostics diagnostics, int lineCount) {
        try {
            for (JsonToken token = parser.nextToken(); token != null; token = parser.nextToken()) {
                if (token == JsonToken.START_OBJECT) {
                    readObject();
                } else if (token.isScalarValue()) {
                    return Math.max(firstIndex + 1, getLineNumber() - 1);
                }
            }
            return lineCount;
        } catch (StreamReadException e) {
            int errorLine = firstIndex + e.getLocation().getLineNr();
            if (openObjectLine > 0) {
                String reason = "the JSON object is truncated or malformed at line " + Math.min(errorLine, lineCount);
                diagnostics.skip(openObjectLine, reason);
            }
            // The line with the error may start another value or table.
            return Math.max(Math.max(firstIndex + 1, openObjectLine), errorLine - 1);
        }
    }

    private int getLineNumber() {
        return firstIndex + parser.currentTokenLocation().getLineNr();
    }

    private void readObject() {
        int startLine = getLineNumber();
        openObjectLine = startLine;
        ObjectNode object = MAPPER.createObjectNode();
        Map<String, String> metadata = new HashMap<>();
        for (String name = parser.nextName(); name != null; name = parser.nextName()) {
            if (parser.nextToken() == JsonToken.START_ARRAY) {
                readList(object.putArray(name), metadata);
                openObjectLine = startLine;
            } else {
                object.set(name, MAPPER.readTree(parser));
                metadata.put(name, toCellText(object.path(name)));
            }
        }
        objectTable = requireNonNullElseGet(objectTable, () -> tableFactory.apply(startLine));
        addRow(objectTable, startLine, object);
        openObjectLine = 0;
    }

    private void readList(ArrayNode nonObjects, Map<String, String> parentMetadata) {
        InputTable table = null;
        while (parser.nextToken() != JsonToken.END_ARRAY) {
            openObjectLine = getLineNumber();
            JsonNode item = MAPPER.readTree(parser);
            if (item.isObject()) {
                table = table == null ? tableFactory.apply(openObjectLine) : table;
                // Shared, not copied: the parent may have more properties after the list.
                table.metadata = parentMetadata;
                addRow(table, openObjectLine, item);
            } else {
                nonObjects.add(item);
            }
        }
    }

    private static void addRow(InputTable table, int line, JsonNode object) {
        List<String> cells = new ArrayList<>();
        object.forEachEntry((name, value) -> {
            int column = table.findOrAddColumn(name);
            cells.addAll(Collections.nCopies(Math.max(0, column + 1 - cells.size()), ""));
            cells.set(column, toCellText(value));
        });
        // Padding for missing keys uses memory, but is not in the token count.
        table.diagnostics.countValues(cells.size() - (long) object.size());
        table.rows.add(new InputRow(table, line, cells, object));
    }

    private static String toCellText(JsonNode value) {
        return value.isValueNode() && !value.isNull() ? value.asString().strip() : "";
    }

    /** Reads one line at a time, so that parsing from the middle of a long text neither copies nor reads ahead. */
    private static Reader createReader(Iterator<String> lines) {
        return new Reader() {
            private Reader line = Reader.nullReader();

            @Override
            public int read(char[] buffer, int offset, int length) throws IOException {
                int count = line.read(buffer, offset, length);
                if (count >= 0 || !lines.hasNext()) {
                    return count;
                }
                line = new SequenceReader(Reader.of(lines.next()), Reader.of("\n"));
                return line.read(buffer, offset, length);
            }

            @Override
            public void close() {}
        };
    }
}
