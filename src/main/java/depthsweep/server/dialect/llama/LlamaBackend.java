package depthsweep.server.dialect.llama;

import static depthsweep.server.http.JsonValues.newObject;

import depthsweep.common.Digests;
import depthsweep.server.LoadToken;
import depthsweep.server.LoadedModel;
import depthsweep.server.ServerApi;
import depthsweep.server.dialect.ServerProbe;
import depthsweep.server.http.HttpEndpoint;
import depthsweep.server.http.JsonValues;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The endpoints of llama-server that are used even if generation goes through its OpenAI endpoints. */
public class LlamaBackend implements ServerApi {
    /** A replacement token can be allocated above cells that a later slot frees; the second pass moves it down. */
    private static final int CLEAR_PASS_COUNT = 2;

    private record Slot(int id, boolean busy) {}

    final HttpEndpoint http;
    final String model;
    final String modelQuery;

    public LlamaBackend(HttpEndpoint http, String model) {
        this.http = http;
        this.model = model;
        modelQuery = "?model=" + HttpEndpoint.encode(model);
    }

    public static boolean isBehind(ServerProbe probe) {
        return probe.isOwnedBy("llamacpp");
    }

    /** In a unified KV cache, attention spans the cells of every slot. */
    @Override
    public List<Integer> clearIdleSlots() throws InterruptedException {
        List<Slot> usedSlots = fetchUsedSlots();
        Set<Integer> unclearedIds = new LinkedHashSet<>();
        for (int pass = 0; pass < CLEAR_PASS_COUNT; pass++) {
            for (Slot slot : usedSlots) {
                if (slot.busy() || !replacePrompt(slot.id())) {
                    unclearedIds.add(slot.id());
                }
            }
        }
        return List.copyOf(unclearedIds);
    }

    @Override
    public boolean checkSlotIsolation() throws InterruptedException {
        return fetchUsedSlots().stream().allMatch(slot -> slot.id() == 0 && !slot.busy());
    }

    /** Empty for a single slot, which every request overwrites. With --no-slots, every slot counts as used. */
    private List<Slot> fetchUsedSlots() throws InterruptedException {
        int slotCount = fetchProperty("total_slots").asInt(1);
        if (slotCount <= 1) {
            return List.of();
        }
        JsonNode slots = http.withLongTimeout().getOptionalJson("/slots" + modelQuery);
        if (!slots.isArray()) {
            return IntStream.range(0, slotCount)
                    .mapToObj(id -> new Slot(id, false))
                    .toList();
        }
        return slots.valueStream()
                .filter(slot -> slot.path("id_task").asInt(-1) >= 0)
                .map(slot -> new Slot(
                        slot.path("id").asInt(0), slot.path("is_processing").asBoolean(false)))
                .toList();
    }

    /** The erase action needs --slot-save-path; a minimal uncached prompt frees the cells on any server. */
    private boolean replacePrompt(int slotId) throws InterruptedException {
        ObjectNode body = newObject().put("model", model).put("prompt", "0").put("n_predict", 1);
        return http.tryPost("/completion", body.put("cache_prompt", false).put("id_slot", slotId));
    }

    @Override
    public LoadedModel fetchLoadedModel() throws InterruptedException {
        JsonNode metadata = fetchMetadata();
        JsonNode parameterCount = metadata.path("n_params");
        JsonNode byteCount = metadata.path("size");
        boolean hasSize = parameterCount.isNumber() && byteCount.isNumber();
        String size = hasSize ? parameterCount + " parameters in " + byteCount + " bytes" : null;
        String path = fetchProperty("model_path").stringValue(null);
        return new LoadedModel(path, fetchAdapters(), null, size, null, fetchInstanceId());
    }

    @Override
    public @Nullable LoadToken fetchLoadToken() throws InterruptedException {
        String instanceId = fetchInstanceId();
        return instanceId == null ? null : new LoadToken(instanceId, true);
    }

    /** Derived from the media marker, which recent builds generate randomly at startup. */
    private @Nullable String fetchInstanceId() throws InterruptedException {
        String marker = fetchProperty("media_marker").stringValue("");
        boolean isRandom = marker.matches("<__media_\\p{Alnum}{32}__>");
        return isRandom ? Digests.sha256(List.of(marker)).substring(0, 16) : null;
    }

    JsonNode fetchProperty(String name) throws InterruptedException {
        return http.getOptionalJson("/props" + modelQuery).path(name);
    }

    JsonNode fetchMetadata() throws InterruptedException {
        JsonNode models = http.getOptionalJson("/v1/models").path("data");
        return JsonValues.findElement(models, "id", model).path("meta");
    }

    /** The request is queued behind any running batch, so it needs the long timeout. */
    List<String> fetchAdapters() throws InterruptedException {
        JsonNode adapters = http.withLongTimeout().getOptionalJson("/lora-adapters" + modelQuery);
        return adapters.valueStream()
                .filter(adapter -> adapter.has("path"))
                .map(adapter -> adapter.path("path") + " " + adapter.path("scale"))
                .toList();
    }
}
