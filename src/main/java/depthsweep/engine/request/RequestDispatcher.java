package depthsweep.engine.request;

import static java.util.Objects.requireNonNullElse;

import depthsweep.engine.validate.ServerProfile;
import depthsweep.samplelog.entry.SessionInfo.CacheVerificationMode;
import depthsweep.server.CacheCounters;
import depthsweep.server.InferenceClient;
import depthsweep.server.Request;
import depthsweep.server.Response;
import depthsweep.server.StreamListener;
import depthsweep.server.Timeouts;
import depthsweep.server.http.PreparedRequest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;

/**
 * Sends one request per client concurrently.
 *
 * @param mode selects the source of each response's cached count; a cold mode keeps the server's
 * @param trustsServerClock if false, responses lose their server-reported times
 */
public record RequestDispatcher(
        InferenceClient server,
        AdaptiveTimeouts timeouts,
        CacheState cache,
        CacheVerificationMode mode,
        boolean trustsServerClock) {
    private static final int MAX_METRICS_POLLS = 10;
    private static final Duration METRICS_POLL_INTERVAL = Duration.ofMillis(20);

    private interface Sender {
        Response send(int client, PreparedRequest request, Timeouts timeouts) throws InterruptedException;
    }

    public static RequestDispatcher of(InferenceClient server, @Nullable Double timeoutSeconds) {
        var timeouts = new AdaptiveTimeouts(timeoutSeconds);
        return new RequestDispatcher(server, timeouts, new CacheState(), CacheVerificationMode.COLD_BY_REQUEST, true);
    }

    public RequestDispatcher withoutServerClock() {
        return new RequestDispatcher(server, timeouts, cache, mode, false);
    }

    public RequestDispatcher withProfile(ServerProfile profile) {
        return new RequestDispatcher(server, timeouts, cache, profile.verificationMode(), profile.trustsServerClock());
    }

    /** Sends untimed requests, which are retried if the server did not start them. */
    public List<Response> send(List<PendingRequest> requests) throws InterruptedException {
        return sendBatch(requests, (_, request, limits) -> request.sendWithRetry(limits));
    }

    public Response send(PreparedRequest request, int promptTokens, int newTokens) throws InterruptedException {
        return send(List.of(new PendingRequest(request, promptTokens, newTokens)))
                .getFirst();
    }

    public Response send(Request request, int promptTokens, int newTokens) throws InterruptedException {
        return send(server.prepareRequest(request), promptTokens, newTokens);
    }

    /** Sends each request once, since every attempt at a timed request is a sample. */
    public List<Response> sendTimed(List<PendingRequest> requests, List<StreamListener> listeners, int retry)
            throws InterruptedException {
        return sendBatch(requests, (client, request, limits) -> request.send(limits, listeners.get(client), retry));
    }

    private List<Response> sendBatch(List<PendingRequest> requests, Sender sender) throws InterruptedException {
        List<Callable<Response>> tasks = new ArrayList<>();
        for (PendingRequest pending : requests) {
            extendExactPrompt(pending);
            int client = tasks.size();
            Timeouts limits = timeouts.computeTimeouts(pending.promptTokens(), requests.size());
            tasks.add(() -> sender.send(client, pending.prepared(), limits));
        }
        CacheCounters before =
                mode == CacheVerificationMode.METRICS ? server.getApi().fetchCacheCounters() : null;
        List<Response> responses = server.getClock().invokeAll(tasks);
        for (int client = 0; client < responses.size(); client++) {
            timeouts.recordResponse(responses.get(client), requests.get(client).newTokens());
        }
        cache.recordResponses(server.getCapabilities(), requests, responses);
        Integer meanHit = before == null ? null : pollMeanCacheHit(before, responses);
        return responses.stream()
                .map(response -> trustsServerClock ? response : response.withoutServerTimes())
                .map(response -> switch (mode) {
                    // Servers that report a cached count omit it when it is 0.
                    case REPORTED ->
                        response.withCachedTokens(
                                requireNonNullElse(response.usage().cachedTokens(), 0));
                    case METRICS -> response.withCachedTokens(meanHit);
                    case TIMING -> response.withCachedTokens(null);
                    case COLD_BY_REQUEST, NO_CACHE -> response;
                })
                .toList();
    }

    /** Sends the prompt plus one token, after which the server can roll back to a checkpoint. */
    private void extendExactPrompt(PendingRequest pending) throws InterruptedException {
        Request request = pending.prepared().request();
        if (request.usesCache() && cache.removeExactPrompt(request.prompt())) {
            var extended = Request.of(request.prompt().withExtraToken(), 1).withExclusive(request.exclusive());
            server.prepareRequest(extended).sendWithRetry(timeouts.computeTimeouts(pending.promptTokens(), 1));
        }
    }

    /** The counters can lag behind the responses. Returns null if they are absent or include other requests. */
    public @Nullable Integer pollMeanCacheHit(CacheCounters before, List<Response> responses)
            throws InterruptedException {
        long expectedQueried = before.queriedTokens();
        for (Response response : responses) {
            expectedQueried += requireNonNullElse(response.usage().promptTokens(), 0);
        }
        for (int poll = 0; poll < MAX_METRICS_POLLS; poll++) {
            CacheCounters after = server.getApi().fetchCacheCounters();
            if (after == null || after.queriedTokens() > expectedQueried) {
                return null;
            }
            if (after.queriedTokens() == expectedQueried) {
                return (int) ((after.hitTokens() - before.hitTokens()) / responses.size());
            }
            server.getClock().sleep(METRICS_POLL_INTERVAL);
        }
        return null;
    }
}
