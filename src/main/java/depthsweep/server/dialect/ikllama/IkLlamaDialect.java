package depthsweep.server.dialect.ikllama;

import depthsweep.plan.Dialect;
import depthsweep.server.Capabilities;
import depthsweep.server.Capabilities.Feature;
import depthsweep.server.Request;
import depthsweep.server.dialect.DetectedServer;
import depthsweep.server.dialect.ServerDialect;
import depthsweep.server.dialect.ServerProbe;
import depthsweep.server.dialect.llama.LlamaApi;
import depthsweep.server.dialect.llama.LlamaDialect;
import depthsweep.server.dialect.llama.LlamaProtocol;
import depthsweep.server.dialect.openai.OpenAiProtocol;
import depthsweep.server.dialect.openai.RequestFormat;
import tools.jackson.databind.node.ObjectNode;

/** Has llama-server's tokenizer and options, but reports cached tokens only on its OpenAI endpoint. */
public final class IkLlamaDialect extends ServerDialect {
    public IkLlamaDialect() {
        super(Dialect.IK_LLAMA, LlamaDialect.CONTEXT_HINT);
    }

    @Override
    protected boolean detect(ServerProbe probe) {
        return probe.listing().server().startsWith("ik_llama");
    }

    @Override
    protected DetectedServer connect(ServerProbe probe) throws InterruptedException {
        LlamaDialect.Model model = LlamaDialect.fetchModel(probe, id);
        var protocol = new OpenAiProtocol(model.id(), "/v1", RequestFormat.COMPLETION) {
            @Override
            public Capabilities getCapabilities() {
                return Capabilities.of(Capabilities.MAX_CACHE_BLOCK_TOKENS, Feature.CACHE_BYPASS);
            }

            @Override
            public ObjectNode buildBody(Request request, SamplingParameters sampling) {
                return LlamaProtocol.addCacheControl(super.buildBody(request, sampling), request);
            }
        };
        return probe.toServer(model.info(), new LlamaApi(probe.http(), model.id()), protocol);
    }
}
