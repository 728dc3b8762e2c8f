package depthsweep.server.dialect.vllm;

import static depthsweep.server.http.JsonValues.getSize;
import static depthsweep.server.http.JsonValues.newObject;

import depthsweep.plan.Dialect;
import depthsweep.samplelog.entry.ServerInfo;
import depthsweep.server.Capabilities;
import depthsweep.server.dialect.DetectedServer;
import depthsweep.server.dialect.ServerDialect;
import depthsweep.server.dialect.ServerProbe;
import depthsweep.server.http.HttpEndpoint;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/** vLLM's OpenAI-compatible server. */
public final class VllmDialect extends ServerDialect {
    public VllmDialect() {
        super(Dialect.VLLM, "Start it with --max-model-len %s", new VllmLaunchProfile(), "vllm");
    }

    @Override
    protected boolean detect(ServerProbe probe) {
        return probe.isOwnedBy("vllm");
    }

    @Override
    protected DetectedServer connect(ServerProbe probe) throws InterruptedException {
        HttpEndpoint http = probe.http();
        String model = probe.selectModel();
        String config = VllmProtocol.fetchMetrics(http)
                .filter(line -> line.startsWith("vllm:cache_config_info"))
                .findFirst()
                .orElse("");
        Integer contextSize = probe.findContextSize(model);
        if (contextSize == null) {
            ObjectNode body = newObject().put("model", model).put("prompt", "a");
            contextSize = getSize(http.post("/tokenize", body).json().path("max_model_len"));
        }
        String build = http.getOptionalJson("/version").path("version").stringValue(null);
        String name = probe.options().formatDisplayName(model);
        String cachedCountFlag = "start vLLM with --enable-prompt-tokens-details";
        var info =
                new ServerInfo(id, build, name, contextSize, null, parseLabel(config, "cache_dtype"), cachedCountFlag);
        // The block_size label is ignored: on hybrid models it can predate the engine's increase of the block size.
        boolean cacheDisabled = "false".equalsIgnoreCase(parseLabel(config, "enable_prefix_caching"));
        var protocol = new VllmProtocol(http, model, cacheDisabled ? 0 : Capabilities.MAX_CACHE_BLOCK_TOKENS);
        return probe.toServer(info, protocol, protocol);
    }

    private static @Nullable String parseLabel(String metric, String name) {
        Matcher label = Pattern.compile("[{,]" + name + "=\"([^\"]*)\"").matcher(metric);
        return label.find() ? label.group(1) : null;
    }
}
