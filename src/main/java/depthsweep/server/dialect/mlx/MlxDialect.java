package depthsweep.server.dialect.mlx;

import static java.util.Objects.requireNonNullElse;

import depthsweep.plan.Dialect;
import depthsweep.samplelog.entry.ServerInfo;
import depthsweep.server.Request;
import depthsweep.server.ServerApi;
import depthsweep.server.ServerProtocol;
import depthsweep.server.dialect.DetectedServer;
import depthsweep.server.dialect.ServerDialect;
import depthsweep.server.dialect.ServerProbe;
import depthsweep.server.dialect.openai.OpenAiDialect;
import depthsweep.server.dialect.openai.OpenAiProtocol;
import depthsweep.server.dialect.openai.RequestFormat;
import java.util.List;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Sends no seed, which would select another code path, and no logprobs request, which the server rejects. */
public final class MlxDialect extends ServerDialect {
    /** Any other name would trigger a download. */
    private static final String DEFAULT_MODEL = "default_model";

    public MlxDialect() {
        super(Dialect.MLX, OpenAiDialect.CONTEXT_HINT);
    }

    @Override
    protected boolean detect(ServerProbe probe) {
        JsonNode models = probe.getModels();
        return probe.listing().server().startsWith("BaseHTTP/")
                && models.isArray()
                && !models.path(0).has("owned_by");
    }

    @Override
    protected DetectedServer connect(ServerProbe probe) {
        var info = new ServerInfo(id, null, probe.options().formatDisplayName(DEFAULT_MODEL), null, null, null, null);
        ServerProtocol completion = createProtocol(probe, RequestFormat.COMPLETION_PLAIN);
        return probe.toServer(info, ServerApi.NONE, completion, createProtocol(probe, RequestFormat.CHAT_PLAIN));
    }

    private static ServerProtocol createProtocol(ServerProbe probe, RequestFormat format) {
        String model = requireNonNullElse(probe.options().servedModel(), DEFAULT_MODEL);
        return new OpenAiProtocol(model, probe.apiPrefix(), format) {
            @Override
            public ObjectNode buildBody(Request request, SamplingParameters sampling) {
                return super.buildBody(request, sampling).remove(List.of("logprobs", "top_logprobs"));
            }
        };
    }
}
