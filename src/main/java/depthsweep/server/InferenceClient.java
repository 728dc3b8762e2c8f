package depthsweep.server;

import static java.util.Objects.requireNonNullElse;

import depthsweep.common.Clock;
import depthsweep.common.UserException;
import depthsweep.plan.Settings;
import depthsweep.plan.Variant;
import depthsweep.samplelog.entry.Fault;
import depthsweep.samplelog.entry.SentSampling;
import depthsweep.samplelog.entry.ServerInfo;
import depthsweep.server.dialect.ConnectOptions;
import depthsweep.server.dialect.DetectedServer;
import depthsweep.server.dialect.Dialects;
import depthsweep.server.http.HttpEndpoint;
import depthsweep.server.http.JsonValues;
import depthsweep.server.http.PreparedRequest;
import depthsweep.server.http.Transport;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/**
 * An immutable client for a running server of any dialect.
 *
 * @param configuredContext the value of {@code --context}
 * @param loadWarnings warnings about how the model was loaded, which apply to every measurement
 */
public record InferenceClient(
        DetectedServer server,
        RequestEncoder encoder,
        @Nullable Integer configuredContext,
        List<String> loadWarnings) {
    private static final String MODELS_PATH = "/v1/models";

    /**
     * Detects the server at {@code baseUrl} without changing its state.
     *
     * @param fallbackApiKey sent only if {@code apiKey} is null and the server returns HTTP 401
     */
    public static InferenceClient connect(
            Transport transport,
            String baseUrl,
            @Nullable String apiKey,
            @Nullable String fallbackApiKey,
            Variant variant,
            Settings settings)
            throws InterruptedException {
        int contextSize = requireNonNullElse(variant.contextSize(), settings.computeTextContextSize());
        var options = new ConnectOptions(variant.dialect(), variant.model(), variant.servedModel(), contextSize);
        DetectedServer server;
        try {
            server = Dialects.detect(HttpEndpoint.of(transport, baseUrl, apiKey), options);
        } catch (HttpEndpoint.UnauthorizedException e) {
            if (apiKey != null || fallbackApiKey == null || e.status != 401) {
                throw e;
            }
            try {
                server = Dialects.detect(HttpEndpoint.of(transport, baseUrl, fallbackApiKey), options);
            } catch (HttpEndpoint.UnauthorizedException rejected) {
                String reason = "The server rejected the key in OPENAI_API_KEY (HTTP " + rejected.status + ").";
                throw new UserException(reason + " Set --api-key.", rejected);
            }
        }
        var sampling = settings.sampling();
        ObjectNode extraBody = JsonValues.MAPPER.valueToTree(sampling.extraBody());
        var encoder = new RequestEncoder(sampling.temperature(), sampling.seed(), extraBody);
        return new InferenceClient(server, encoder, variant.contextSize(), List.of());
    }

    /**
     * Sends a short request, which loads the model if necessary. Returns a client with the first protocol that the
     * server accepts and with the loaded model's information.
     */
    public InferenceClient negotiateProtocol(Timeouts timeouts) throws InterruptedException {
        Request request = Request.of(new Prompt.Text("Once upon a time"), 2).withCache(false);
        Iterator<ServerProtocol> candidates = server.protocols().iterator();
        ServerProtocol protocol = candidates.next();
        Response response = prepareRequest(protocol, request).sendWithRetry(timeouts);
        Response mostInformativeResponse = response;
        while (candidates.hasNext() && isProtocolRejected(response)) {
            protocol = candidates.next();
            response = prepareRequest(protocol, request).sendWithRetry(timeouts);
            if (response.failure() == null || !Objects.equals(response.failure().status(), 404)) {
                mostInformativeResponse = response;
            }
        }
        mostInformativeResponse.requireSuccess();
        List<String> warnings = new ArrayList<>();
        ServerInfo info = getApi().fetchLoadedInfo(server.info(), warnings::add);
        info = response.usage().cachedTokens() == null ? info : info.withoutCachedCountFlag();
        var negotiated = new DetectedServer(server.http(), server.options(), info, getApi(), List.of(protocol));
        return new InferenceClient(negotiated, encoder, configuredContext, List.copyOf(warnings));
    }

    private static boolean isProtocolRejected(Response response) {
        Response.Failure failure = response.failure();
        return failure == null
                ? response.usage().promptTokens() == null
                : failure.status() != null && failure.fault() != Fault.SERVER_BUSY && failure.fault() != Fault.STALLED;
    }

    public PreparedRequest prepareRequest(Request request) {
        return prepareRequest(server.protocols().getFirst(), request);
    }

    private PreparedRequest prepareRequest(ServerProtocol protocol, Request request) {
        return new PreparedRequest(server.http(), protocol, encoder.encode(protocol, request), request);
    }

    /** The context size is the smaller of the reported one and {@code --context}. */
    public ServerInfo getInfo() {
        ServerInfo info = server.info();
        int reportedContext = requireNonNullElse(info.contextSize(), Integer.MAX_VALUE);
        return configuredContext == null ? info : info.withContext(Math.min(reportedContext, configuredContext));
    }

    public Capabilities getCapabilities() {
        return server.protocols().getFirst().getCapabilities();
    }

    public ServerApi getApi() {
        return server.api();
    }

    public Clock getClock() {
        return server.http().getClock();
    }

    /** The sampling parameters of timed requests, after {@code --extra-body} has been merged. */
    public SentSampling getSentSampling() {
        return encoder.getSentSampling(server.protocols().getFirst());
    }

    /** Detects the server again, as after a restart. */
    public ServerInfo fetchCurrentInfo() throws InterruptedException {
        int status = server.http().get(MODELS_PATH).status();
        if (status >= 500) {
            throw new UserException("The server became unavailable during the sweep (HTTP " + status
                    + "). Check its log, and run depthsweep resume.");
        }
        return Dialects.detect(server.http(), server.options()).info();
    }

    public boolean checkReachable() throws InterruptedException {
        try {
            server.http().get(MODELS_PATH);
            return true;
        } catch (UserException _) {
            return false;
        }
    }

    /** Describes why a previously reachable server does not respond; null if it responds. */
    public @Nullable String diagnoseOutage() throws InterruptedException {
        try {
            server.http().get(MODELS_PATH);
            return null;
        } catch (HttpEndpoint.UnauthorizedException _) {
            return null;
        } catch (HttpEndpoint.UnreachableException e) {
            return e.getCause() instanceof IOException
                    ? "The server died or stopped answering during the sweep. Check its log, restart it, and run depthsweep resume."
                    : "The server stopped answering during the sweep. If it is only slow, raise --timeout; otherwise restart it, and run depthsweep resume.";
        }
    }

    /** The round-trip time of a request that does no inference. */
    public double measurePingMs() throws InterruptedException {
        long startNanos = getClock().nanoTime();
        server.http().get(MODELS_PATH);
        return (getClock().nanoTime() - startNanos) / 1e6;
    }
}
