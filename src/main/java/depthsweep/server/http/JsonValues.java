package depthsweep.server.http;

import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.MissingNode;
import tools.jackson.databind.node.ObjectNode;

/** Reads optional values from a server's JSON. */
public final class JsonValues {
    public static final JsonMapper MAPPER = JsonMapper.shared();

    private JsonValues() {}

    public static ObjectNode newObject() {
        return MAPPER.createObjectNode();
    }

    /** Returns a missing node if {@code text} is not JSON. */
    static JsonNode parse(String text) {
        try {
            return MAPPER.readTree(text);
        } catch (JacksonException _) {
            return MissingNode.getInstance();
        }
    }

    public static @Nullable Integer getCount(JsonNode node) {
        return node.isNumber() && node.canConvertToInt() && node.intValue() >= 0 ? node.intValue() : null;
    }

    /** Returns null for 0, which some servers report for an unknown size. */
    public static @Nullable Integer getSize(JsonNode node) {
        Integer count = getCount(node);
        return count == null || count == 0 ? null : count;
    }

    public static @Nullable Double getMillis(JsonNode node, double msPerUnit) {
        return node.isNumber() && node.doubleValue() > 0 ? node.doubleValue() * msPerUnit : null;
    }

    /** Returns the first element of {@code array} whose {@code field} is one of {@code values}, else a missing node. */
    public static JsonNode findElement(JsonNode array, String field, String... values) {
        for (JsonNode element : array) {
            if (List.of(values).contains(element.path(field).stringValue(""))) {
                return element;
            }
        }
        return MissingNode.getInstance();
    }

    /** Returns the message of an error body in any of the common formats. */
    public static String getErrorMessage(JsonNode body) {
        JsonNode error = body.hasNonNull("error") ? body.path("error") : body;
        String detail = error.path("detail").stringValue(error.toString());
        return error.stringValue(error.path("message").stringValue(detail));
    }
}
