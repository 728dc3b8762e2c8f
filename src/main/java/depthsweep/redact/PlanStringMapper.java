package depthsweep.redact;

import depthsweep.common.ExplicitJson;
import depthsweep.plan.Plan;
import java.util.function.BiFunction;
import java.util.function.UnaryOperator;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.databind.node.StringNode;

/**
 * Transforms every string of a plan. It traverses the JSON tree, so that new fields are included automatically.
 *
 * @param toNode builds a value's replacement from its original and its transformed string
 */
record PlanStringMapper(UnaryOperator<String> transform, BiFunction<String, String, JsonNode> toNode) {
    private static final JsonMapper MAPPER = ExplicitJson.MAPPER;

    PlanStringMapper(UnaryOperator<String> transform) {
        this(transform, (_, transformed) -> StringNode.valueOf(transformed));
    }

    Plan map(Plan plan) {
        return MAPPER.treeToValue(mapNode(MAPPER.valueToTree(plan)), Plan.class);
    }

    private JsonNode mapNode(JsonNode node) {
        return switch (node) {
            case StringNode text -> toNode.apply(text.stringValue(), transform.apply(text.stringValue()));
            case ArrayNode items ->
                items.arrayNode().addAll(items.valueStream().map(this::mapNode).toList());
            case ObjectNode fields -> {
                ObjectNode mapped = fields.objectNode();
                fields.forEachEntry((name, value) -> mapped.set(transform.apply(name), mapNode(value)));
                yield mapped;
            }
            default -> node;
        };
    }
}
