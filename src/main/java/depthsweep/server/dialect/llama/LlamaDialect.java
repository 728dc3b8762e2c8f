package depthsweep.server.dialect.llama;

import static depthsweep.server.http.JsonValues.getSize;

import depthsweep.plan.Dialect;
import depthsweep.samplelog.entry.ServerInfo;
import depthsweep.server.dialect.DetectedServer;
import depthsweep.server.dialect.ServerDialect;
import depthsweep.server.dialect.ServerProbe;
import depthsweep.server.http.HttpEndpoint;
import depthsweep.server.http.HttpEndpoint.JsonResponse;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;

/** llama-server with one model or in router mode. */
public final class LlamaDialect extends ServerDialect {
    public static final String CONTEXT_HINT = "Start it with -c %s -np 1 if the model allows";

    public LlamaDialect() {
        super(Dialect.LLAMA_SERVER, CONTEXT_HINT, new LlamaLaunchProfile(), "llama.cpp");
    }

    @Override
    protected boolean detect(ServerProbe probe) throws InterruptedException {
        return fetchProperties(probe, "").has("default_generation_settings");
    }

    @Override
    protected DetectedServer connect(ServerProbe probe) throws InterruptedException {
        Model model = fetchModel(probe, id);
        var api = new LlamaSlotApi(probe.http(), model.id());
        return probe.toServer(model.info(), api, new LlamaProtocol(model.id()));
    }

    public record Model(String id, ServerInfo info) {}

    public static Model fetchModel(ServerProbe probe, Dialect dialect) throws InterruptedException {
        JsonNode properties = fetchProperties(probe, "");
        String model = probe.getModels().path(0).path("id").stringValue("");
        if (properties.path("role").stringValue("").equals("router")) {
            model = probe.selectModel();
            properties = fetchProperties(probe, "?model=" + HttpEndpoint.encode(model));
        }
        model = model.isEmpty() ? properties.path("model_path").stringValue("") : model;
        String build = properties.path("build_info").stringValue(null);
        String name = probe.options().formatDisplayName(model);
        Integer contextSize = getSize(properties.at("/default_generation_settings/n_ctx"));
        Integer slotCount = getSize(properties.path("total_slots"));
        return new Model(
                model, new ServerInfo(dialect, build, name, contextSize, slotCount, null, "update llama-server"));
    }

    /** A {@code query} that names a model makes a router load it. */
    private static JsonNode fetchProperties(ServerProbe probe, String query) throws InterruptedException {
        try {
            JsonResponse response =
                    (query.isEmpty() ? probe.http() : probe.http().withLongTimeout()).get("/props" + query);
            if (LlamaBackend.isBehind(probe)) {
                ServerProbe.requireReady(response);
            }
            return response.json();
        } catch (HttpEndpoint.UnauthorizedException e) {
            // llama-server lists its models without authentication, so a missing key is first detected here.
            if (LlamaBackend.isBehind(probe)) {
                throw e;
            }
            return MissingNode.getInstance();
        }
    }
}
