package depthsweep.server.dialect;

import static depthsweep.server.http.JsonValues.getSize;
import static org.apache.commons.lang3.ObjectUtils.firstNonNull;

import depthsweep.common.UserException;
import depthsweep.samplelog.entry.ServerInfo;
import depthsweep.server.ServerApi;
import depthsweep.server.ServerProtocol;
import depthsweep.server.http.HttpEndpoint;
import depthsweep.server.http.HttpEndpoint.JsonResponse;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * A server that is being detected.
 *
 * @param listing its response to the OpenAI model list request
 * @param apiPrefix the path prefix of its OpenAI endpoints
 */
public record ServerProbe(HttpEndpoint http, ConnectOptions options, JsonResponse listing, String apiPrefix) {
    static ServerProbe fetch(HttpEndpoint http, ConnectOptions options) throws InterruptedException {
        var probe = new ServerProbe(http, options, http.get("/v1/models"), "/v1");
        if (probe.listing.status() == 404) {
            var unversioned = new ServerProbe(http, options, http.get("/models"), "");
            probe = unversioned.getModels().isArray() ? unversioned : probe;
        }
        requireReady(probe.listing);
        return probe;
    }

    public static void requireReady(JsonResponse response) {
        if (response.status() == 503) {
            throw new UserException(
                    "The server is still loading or is unavailable (HTTP 503). Retry once it is ready.");
        }
        if (response.status() / 100 == 3) {
            throw new UserException(
                    "The server redirects (HTTP " + response.status() + "). Set --base-url to the redirect target.");
        }
    }

    public JsonNode getModels() {
        return listing.json().path("data");
    }

    public boolean isOwnedBy(String owner) {
        return getModels().path(0).path("owned_by").stringValue("").equals(owner);
    }

    /** Ignores LoRA adapters, which are listed with a parent. */
    public String selectModel() {
        Stream<JsonNode> baseModels = getModels().valueStream().filter(entry -> !entry.hasNonNull("parent"));
        return options.selectModel(
                baseModels.map(entry -> entry.path("id").stringValue("")).toList());
    }

    public @Nullable Integer findContextSize(String modelId) {
        for (JsonNode entry : getModels()) {
            Integer size = firstNonNull(getSize(entry.path("max_model_len")), getSize(entry.path("context_length")));
            if (size != null && entry.path("id").stringValue("").equals(modelId)) {
                return size;
            }
        }
        return null;
    }

    public DetectedServer toServer(ServerInfo info, ServerApi api, ServerProtocol... protocols) {
        return new DetectedServer(http, options, info, api, List.of(protocols));
    }
}
