package depthsweep.server.dialect.ollama;

import static depthsweep.server.http.JsonValues.getErrorMessage;
import static depthsweep.server.http.JsonValues.getSize;
import static depthsweep.server.http.JsonValues.newObject;
import static java.util.Objects.requireNonNullElse;

import depthsweep.common.UserException;
import depthsweep.plan.Dialect;
import depthsweep.samplelog.entry.ServerInfo;
import depthsweep.server.dialect.ConnectOptions;
import depthsweep.server.dialect.DetectedServer;
import depthsweep.server.dialect.ServerDialect;
import depthsweep.server.dialect.ServerProbe;
import depthsweep.server.http.HttpEndpoint;
import depthsweep.server.http.HttpEndpoint.JsonResponse;
import java.util.List;
import tools.jackson.databind.JsonNode;

/** Ollama's native API. Its OpenAI endpoint silently truncates prompts to a default context size. */
public final class OllamaDialect extends ServerDialect {
    private static final String CONTEXT_HINT = "Increase --context (its num_ctx) if the model allows";

    public OllamaDialect() {
        super(Dialect.OLLAMA, CONTEXT_HINT, new OllamaLaunchProfile(), "ollama");
    }

    @Override
    protected boolean detect(ServerProbe probe) throws InterruptedException {
        try {
            return probe.http().get("/").text().startsWith("Ollama is running");
        } catch (HttpEndpoint.UnauthorizedException _) {
            return false;
        }
    }

    @Override
    protected DetectedServer connect(ServerProbe probe) throws InterruptedException {
        HttpEndpoint http = probe.http();
        ConnectOptions options = probe.options();
        List<String> loadedModels = fetchModelNames(http, "/api/ps");
        String model =
                options.selectModel(loadedModels.size() == 1 ? loadedModels : fetchModelNames(http, "/api/tags"));
        JsonResponse details = http.post("/api/show", newObject().put("model", model));
        if (details.status() != 200) {
            throw new UserException("Ollama cannot show the model: " + getErrorMessage(details.json())
                    + ". Set --model to a name from: ollama list");
        }
        JsonNode modelInfo = details.json().path("model_info");
        String architecture = modelInfo.path("general.architecture").stringValue("");
        Integer trainedContext = getSize(modelInfo.path(architecture + ".context_length"));
        int contextSize = Math.min(options.contextSize(), requireNonNullElse(trainedContext, Integer.MAX_VALUE));
        String build = http.getOptionalJson("/api/version").path("version").stringValue(null);
        String name = options.formatDisplayName(model);
        var info = new ServerInfo(id, build, name, contextSize, null, null, "use Ollama 0.33.3 or later");
        // The default model depends on which models are loaded, so a later detection must not select again.
        var pinnedOptions = new ConnectOptions(id, options.model(), model, options.contextSize());
        var protocol = new OllamaProtocol(model, contextSize);
        return new DetectedServer(http, pinnedOptions, info, new OllamaApi(http, protocol), List.of(protocol));
    }

    private static List<String> fetchModelNames(HttpEndpoint http, String path) throws InterruptedException {
        JsonNode models = http.getOptionalJson(path).path("models");
        return models.valueStream()
                .map(model -> model.path("name").stringValue(""))
                .toList();
    }

    @Override
    public boolean hasModelRegistry() {
        return true;
    }
}
