package depthsweep.server.dialect.openai;

import depthsweep.plan.Dialect;
import depthsweep.samplelog.entry.ServerInfo;
import depthsweep.server.ServerApi;
import depthsweep.server.ServerProtocol;
import depthsweep.server.dialect.DetectedServer;
import depthsweep.server.dialect.ServerDialect;
import depthsweep.server.dialect.ServerProbe;
import depthsweep.server.dialect.llama.LlamaBackend;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Prefers the completions endpoint, except as {@link Dialect#OPENAI_CHAT}. */
public final class OpenAiDialect extends ServerDialect {
    public static final String CONTEXT_HINT = "Increase its context size and --context";

    public OpenAiDialect(Dialect id) {
        super(id, CONTEXT_HINT);
    }

    @Override
    protected boolean detect(ServerProbe probe) {
        return probe.getModels().isArray() || probe.options().getRequestedModel() != null;
    }

    @Override
    protected DetectedServer connect(ServerProbe probe) {
        String model = probe.selectModel();
        String name = probe.options().formatDisplayName(model);
        String cachedCountFlag = "--enable-prompt-tokens-details on vLLM, --enable-cache-report on SGLang";
        var info = new ServerInfo(id, null, name, probe.findContextSize(model), null, null, cachedCountFlag);
        return connect(probe, info, model, format -> id == Dialect.OPENAI || format.usesChat());
    }

    /** Offers every request format that {@code isSupported} accepts. */
    public static DetectedServer connect(
            ServerProbe probe, ServerInfo info, String model, Predicate<RequestFormat> isSupported) {
        ServerProtocol[] protocols = Stream.of(RequestFormat.values())
                .filter(isSupported)
                .map(format -> new OpenAiProtocol(model, probe.apiPrefix(), format))
                .toArray(ServerProtocol[]::new);
        ServerApi api = LlamaBackend.isBehind(probe) ? new LlamaBackend(probe.http(), model) : ServerApi.NONE;
        return probe.toServer(info, api, protocols);
    }

    @Override
    public boolean forcesTextPrompts() {
        return true;
    }
}
