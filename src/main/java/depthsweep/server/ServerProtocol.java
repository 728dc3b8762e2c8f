package depthsweep.server;

import depthsweep.server.http.ResponseBuilder;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** How generation requests are encoded and their stream events decoded. */
public interface ServerProtocol {
    /** Sent with every request, so that results do not depend on server defaults. */
    record SamplingParameters(double temperature, long seed) {}

    Capabilities getCapabilities();

    String getGenerationPath();

    ObjectNode buildBody(Request request, SamplingParameters sampling);

    void parseEvent(JsonNode event, ResponseBuilder builder);

    /** The part of {@code body} from which the server reads sampling parameters. */
    default ObjectNode getSamplingObject(ObjectNode body) {
        return body;
    }

    default String getSeedField() {
        return "seed";
    }
}
