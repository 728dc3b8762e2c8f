package depthsweep.plan.parse;

import depthsweep.common.UserException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import tools.jackson.core.JacksonException;
import tools.jackson.core.type.TypeReference;
import tools.jackson.databind.json.JsonMapper;

/** Parses JSON fields from an object, or from llama-benchy's {@code key=value} and {@code key:value} lists. */
public final class JsonFieldParser {
    private static final Pattern FIELD = Pattern.compile("\\s*([^=:\\s{}\"']+)\\s*[=:](.*)", Pattern.DOTALL);

    private JsonFieldParser() {}

    /** {@code origin} names the flag in error messages, which omit values because they may be secrets. */
    public static Map<String, Object> parse(List<String> texts, String origin) {
        Map<String, Object> fields = new LinkedHashMap<>();
        for (String text : texts) {
            try {
                if (text.strip().startsWith("{")) {
                    fields.putAll(JsonMapper.shared().readValue(text, new TypeReference<Map<String, Object>>() {}));
                    continue;
                }
                for (String entry : splitEntries(text)) {
                    Matcher field = FIELD.matcher(entry);
                    if (!field.matches()) {
                        throw new UserException(origin + ": expected key=value or key:value fields, or a JSON object.");
                    }
                    fields.put(field.group(1), parseValue(field.group(2).strip()));
                }
            } catch (JacksonException e) {
                throw new UserException(origin + ": not valid JSON. The shell may have removed its quotes.", e);
            }
        }
        return fields;
    }

    /** Splits at the commas outside brackets and quotes, so that a value can be a JSON array or object. */
    private static List<String> splitEntries(String text) {
        List<String> entries = new ArrayList<>();
        int start = 0;
        int nestingDepth = 0;
        boolean inQuotes = false;
        for (int index = 0; index < text.length(); index++) {
            char character = text.charAt(index);
            if (character == '"') {
                inQuotes = !inQuotes;
            } else if (inQuotes) {
                index += character == '\\' ? 1 : 0;
            } else if (character == ',' && nestingDepth == 0) {
                entries.add(text.substring(start, index));
                start = index + 1;
            } else if (character == '[' || character == '{') {
                nestingDepth++;
            } else if (character == ']' || character == '}') {
                nestingDepth--;
            }
        }
        entries.add(text.substring(start));
        entries.removeIf(String::isBlank);
        return entries;
    }

    private static Object parseValue(String text) {
        boolean isJson = text.matches("(?s)[\\[{\"].*|true|false|null|-?(0|[1-9]\\d*)(\\.\\d+)?([eE][-+]?\\d+)?");
        return isJson ? JsonMapper.shared().readValue(text, Object.class) : text;
    }
}
