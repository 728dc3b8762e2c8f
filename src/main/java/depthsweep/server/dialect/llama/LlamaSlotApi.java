package depthsweep.server.dialect.llama;

import static depthsweep.server.http.JsonValues.getCount;
import static depthsweep.server.http.JsonValues.getErrorMessage;
import static depthsweep.server.http.JsonValues.newObject;

import depthsweep.server.SlotApi;
import depthsweep.server.http.HttpEndpoint;
import depthsweep.server.http.HttpEndpoint.JsonResponse;
import java.util.List;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Adds the slot actions, which need {@code --slot-save-path}. */
final class LlamaSlotApi extends LlamaApi implements SlotApi {
    LlamaSlotApi(HttpEndpoint http, String model) {
        super(http, model);
    }

    @Override
    public SlotApi getSlotApi() {
        return this;
    }

    @Override
    public void erase() throws SlotActionException, InterruptedException {
        sendAction("erase", "", "n_erased");
    }

    @Override
    public SaveResult save(String fileName) throws SlotActionException, InterruptedException {
        JsonNode result = sendAction("save", fileName, "n_saved");
        return new SaveResult(
                result.path("n_saved").asInt(), result.path("n_written").asLong(0));
    }

    @Override
    public void restore(String fileName) throws SlotActionException, InterruptedException {
        sendAction("restore", fileName, "n_restored");
    }

    private JsonNode sendAction(String action, String fileName, String countField)
            throws SlotActionException, InterruptedException {
        ObjectNode body = newObject().put("model", model).put("filename", fileName);
        JsonResponse response = http.post("/slots/0?action=" + action, body);
        JsonNode result = response.json();
        if (getCount(result.path(countField)) == null) {
            throw new SlotActionException(result.isObject() ? getErrorMessage(result) : "HTTP " + response.status());
        }
        return result;
    }

    @Override
    public boolean fetchSpeculationEnabled() throws InterruptedException {
        return http.getOptionalJson("/slots" + modelQuery).at("/0/speculative").asBoolean(false);
    }

    @Override
    public ModelIdentity fetchModelIdentity() throws InterruptedException {
        JsonNode metadata = fetchMetadata();
        Stream<String> sizes = Stream.of("n_params", "size", "n_vocab", "n_embd")
                .map(name -> metadata.path(name).toString());
        String path = fetchProperty("model_path").stringValue("");
        List<String> properties = Stream.concat(sizes, fetchAdapters().stream()).toList();
        return new ModelIdentity(path.isEmpty() ? model : path, properties);
    }
}
