package depthsweep.server.dialect.lmstudio;

import static depthsweep.server.http.JsonValues.getSize;

import depthsweep.plan.Dialect;
import depthsweep.samplelog.entry.ServerInfo;
import depthsweep.server.dialect.DetectedServer;
import depthsweep.server.dialect.ServerDialect;
import depthsweep.server.dialect.ServerProbe;
import depthsweep.server.dialect.openai.OpenAiDialect;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Selects among loaded models only: naming another would load it and evict the user's. */
public final class LmStudioDialect extends ServerDialect {
    public LmStudioDialect() {
        super(Dialect.LM_STUDIO, "Load the model with a larger context length");
    }

    @Override
    protected boolean detect(ServerProbe probe) throws InterruptedException {
        return fetchModels(probe).path(0).has("loaded_instances");
    }

    @Override
    protected DetectedServer connect(ServerProbe probe) throws InterruptedException {
        Map<String, @Nullable Integer> contextSizes = new LinkedHashMap<>();
        for (JsonNode entry : fetchModels(probe)) {
            String key = entry.path("key").stringValue("");
            if (!entry.path("type").stringValue("").startsWith("embedding")) {
                for (JsonNode instance : entry.path("loaded_instances")) {
                    String instanceId = instance.path("id").stringValue(key);
                    contextSizes.put(instanceId, getSize(instance.at("/config/context_length")));
                }
            }
        }
        String model = probe.options().selectModel(List.copyOf(contextSizes.keySet()));
        String name = probe.options().formatDisplayName(model);
        var info = new ServerInfo(id, null, name, contextSizes.get(model), null, null, null);
        return OpenAiDialect.connect(probe, info, model, _ -> true);
    }

    private static JsonNode fetchModels(ServerProbe probe) throws InterruptedException {
        return probe.http().getOptionalJson("/api/v1/models").path("models");
    }

    @Override
    public boolean hasModelRegistry() {
        return true;
    }
}
