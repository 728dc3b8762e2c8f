package depthsweep.server.dialect.ollama;

import static depthsweep.server.http.JsonValues.getSize;
import static depthsweep.server.http.JsonValues.newObject;

import depthsweep.common.Digests;
import depthsweep.samplelog.entry.ServerInfo;
import depthsweep.server.ChatTemplate;
import depthsweep.server.LoadToken;
import depthsweep.server.LoadedModel;
import depthsweep.server.Prompt;
import depthsweep.server.Request;
import depthsweep.server.ServerApi;
import depthsweep.server.ServerProtocol.SamplingParameters;
import depthsweep.server.http.HttpEndpoint;
import depthsweep.server.http.HttpEndpoint.JsonResponse;
import depthsweep.server.http.JsonValues;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Ollama's model management endpoints. */
record OllamaApi(HttpEndpoint http, OllamaProtocol protocol) implements ServerApi {
    private static final Pattern BLOB_LINE = Pattern.compile("(?m)^(?:FROM|ADAPTER) .*sha256[-:](\\p{XDigit}{64})");
    private static final int MAX_UNLOAD_POLLS = 50;
    private static final Duration UNLOAD_POLL_INTERVAL = Duration.ofMillis(100);

    /** Sends the same options as a generation request, since different options would reload the model. */
    @Override
    public @Nullable ChatTemplate fetchChatTemplate() throws InterruptedException {
        String message = "What the user says";
        ObjectNode body = protocol.buildBody(Request.of(new Prompt.Text(message), 1), new SamplingParameters(0, 0));
        body.put("stream", false).put("raw", false).put("think", false).put("_debug_render_only", true);
        JsonNode response = http.post(protocol.getGenerationPath(), body).json();
        String chat = response.at("/_debug_info/rendered_template").stringValue("");
        int index = chat.indexOf(message);
        if (index < 0 || chat.strip().equals(message)) {
            return null;
        }
        String tail = chat.substring(index + message.length());
        return new ChatTemplate(new Prompt.Text(chat.substring(0, index)), new Prompt.Text(tail));
    }

    /** Ollama empties its cache only by unloading the model, which is asynchronous. */
    @Override
    public boolean resetCache() throws InterruptedException {
        if (fetchLoadedEntry().isObject()) {
            ObjectNode body = newObject().put("model", protocol.model()).put("keep_alive", 0);
            http.post(protocol.getGenerationPath(), body);
        }
        for (int poll = 0; poll < MAX_UNLOAD_POLLS && fetchLoadedEntry().isObject(); poll++) {
            http.getClock().sleep(UNLOAD_POLL_INTERVAL);
        }
        return !fetchLoadedEntry().isObject();
    }

    @Override
    public ServerInfo fetchLoadedInfo(ServerInfo info, Consumer<String> warnings) throws InterruptedException {
        JsonNode entry = fetchLoadedEntry();
        long gpuBytes = entry.path("size_vram").asLong(0);
        long totalBytes = entry.path("size").asLong(0);
        if (gpuBytes > 0 && gpuBytes < totalBytes) {
            warnings.accept("At a context of " + protocol.contextSize() + " tokens Ollama keeps only "
                    + gpuBytes * 100 / totalBytes
                    + "% of the model on the GPU, which slows every depth. Reduce --context or --depth.");
        }
        Integer loadedContext = getSize(entry.path("context_length"));
        return loadedContext == null ? info : info.withContext(Math.min(loadedContext, protocol.contextSize()));
    }

    /** Digests the weights and adapter blobs. The manifest's digest would also cover the template and parameters. */
    @Override
    public LoadedModel fetchLoadedModel() throws InterruptedException {
        JsonResponse details = http.post("/api/show", newObject().put("model", protocol.model()));
        Matcher blobLines = BLOB_LINE.matcher(details.json().path("modelfile").stringValue(""));
        List<String> blobs = blobLines.results().map(line -> line.group(1)).toList();
        String digest =
                blobs.isEmpty() ? null : "ollama:" + Digests.sha256(blobs).substring(0, 16);
        long loadedBytes = fetchLoadedEntry().path("size").asLong(0);
        return new LoadedModel(null, List.of(), digest, null, loadedBytes > 0 ? loadedBytes : null, null);
    }

    /** The manifest digest and the allocated size; null while the model is not loaded. */
    @Override
    public @Nullable LoadToken fetchLoadToken() throws InterruptedException {
        JsonNode entry = fetchLoadedEntry();
        return entry.isObject() ? new LoadToken(entry.path("digest") + " " + entry.path("size"), false) : null;
    }

    /** Returns a missing node if the model is not loaded. */
    private JsonNode fetchLoadedEntry() throws InterruptedException {
        JsonNode models = http.getOptionalJson("/api/ps").path("models");
        return JsonValues.findElement(models, "name", protocol.model(), protocol.model() + ":latest");
    }
}
