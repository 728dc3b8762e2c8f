package depthsweep.server.dialect.sglang;

import static depthsweep.server.http.JsonValues.getSize;

import depthsweep.plan.Dialect;
import depthsweep.samplelog.entry.ServerInfo;
import depthsweep.server.dialect.DetectedServer;
import depthsweep.server.dialect.ServerDialect;
import depthsweep.server.dialect.ServerProbe;
import tools.jackson.databind.JsonNode;

/** SGLang's native API. */
public final class SglangDialect extends ServerDialect {
    public SglangDialect() {
        super(Dialect.SGLANG, "Start it with --context-length %s", new SglangLaunchProfile(), "sglang");
    }

    @Override
    protected boolean detect(ServerProbe probe) {
        return probe.isOwnedBy("sglang");
    }

    @Override
    protected DetectedServer connect(ServerProbe probe) throws InterruptedException {
        String model = probe.selectModel();
        // This response contains the server's API key, so only the fields below are kept.
        JsonNode details = probe.http().getOptionalJson("/server_info");
        if (!details.has("version")) {
            details = probe.http().getOptionalJson("/get_server_info");
        }
        Integer maxInputTokens = getSize(details.path("max_req_input_len"));
        Integer contextSize = maxInputTokens == null ? probe.findContextSize(model) : maxInputTokens;
        String name = probe.options().formatDisplayName(model);
        String kvType = details.path("kv_cache_dtype").stringValue(null);
        var info = new ServerInfo(id, details.path("version").stringValue(null), name, contextSize, null, kvType, null);
        var protocol = new SglangProtocol(probe.http(), model);
        return probe.toServer(info, protocol, protocol);
    }
}
