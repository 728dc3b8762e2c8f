package depthsweep.server.http;

import depthsweep.common.Clock;
import depthsweep.samplelog.entry.Fault;
import depthsweep.server.Request;
import depthsweep.server.Response;
import depthsweep.server.ServerProtocol;
import depthsweep.server.StreamListener;
import depthsweep.server.Timeouts;
import java.net.http.HttpRequest;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import org.apache.commons.lang3.ObjectUtils;
import org.jspecify.annotations.Nullable;

/** A generation request with a serialized body, so that serialization is not timed. */
public record PreparedRequest(HttpEndpoint endpoint, ServerProtocol protocol, byte[] body, Request request) {
    /** Interval between parses of the stream and timeout checks. The end of a stream wakes the reader immediately. */
    private static final Duration POLL_INTERVAL = Duration.ofMillis(100);
    /** A connection that fails within this time was stale: the server cannot have cached any of the prompt yet. */
    private static final long STALE_CONNECTION_MICROS = 50_000;

    private static final int MAX_RETRIES = 4;
    private static final Duration MAX_RETRY_DELAY = Duration.ofSeconds(30);

    public int getBodySize() {
        return body.length;
    }

    /** Pads the body with spaces, so that its upload takes as long as that of a body of {@code bodySize} bytes. */
    public PreparedRequest padTo(int bodySize) {
        byte[] padded = Arrays.copyOf(body, Math.max(bodySize, body.length));
        Arrays.fill(padded, body.length, padded.length, (byte) ' ');
        return new PreparedRequest(endpoint, protocol, padded, request);
    }

    /** Sends a request that is not a sample, and retries it if the server was busy or sent no response. */
    public Response sendWithRetry(Timeouts timeouts) throws InterruptedException {
        for (int retryIndex = 0; ; retryIndex++) {
            Response response = send(timeouts, StreamListener.NONE, retryIndex);
            if (retryIndex == MAX_RETRIES || !(isServerBusy(response) || isConnectionFailure(response))) {
                return response;
            }
        }
    }

    /** If the server is busy, sleeps for its {@code Retry-After}, or a backoff that doubles with {@code retryIndex}. */
    public Response send(Timeouts timeouts, StreamListener listener, int retryIndex) throws InterruptedException {
        Response response = sendOnce(timeouts, listener, retryIndex);
        // The server had already closed the pooled connection, as llama-server does after every stream.
        boolean isStaleConnection = isConnectionFailure(response) && response.endMicros() < STALE_CONNECTION_MICROS;
        return isStaleConnection ? sendOnce(timeouts, listener, retryIndex) : response;
    }

    private static boolean isServerBusy(Response response) {
        return response.failure() != null && response.failure().fault() == Fault.SERVER_BUSY;
    }

    private static boolean isConnectionFailure(Response response) {
        Response.Failure failure = response.failure();
        return failure != null && failure.fault() == Fault.REQUEST_FAILED && failure.status() == null;
    }

    private Response sendOnce(Timeouts timeouts, StreamListener listener, int retryIndex) throws InterruptedException {
        Clock clock = endpoint.getClock();
        HttpRequest httpRequest = endpoint.newPostRequest(protocol.getGenerationPath(), body);
        var subscriber = new TimestampingSubscriber(clock);
        var builder = new ResponseBuilder(request.maxTokens(), listener);
        var parser = new EventStreamParser(protocol, builder);

        long startNanos = clock.nanoTime();
        var future = endpoint.transport.sendAsync(httpRequest, subscriber);
        try {
            while (!builder.isComplete()) {
                String closeReason = awaitClose(future);
                long elapsedMicros = (clock.nanoTime() - startNanos) / 1000;
                subscriber.drainTo(parser, startNanos);
                if (closeReason != null && !builder.isComplete()) {
                    parser.endLine();
                    recordCloseFailure(builder, subscriber, closeReason);
                }
                builder.failIfTimedOut(elapsedMicros, timeouts);
            }
        } finally {
            future.cancel(true);
        }
        long endMicros = (clock.nanoTime() - startNanos) / 1000;
        Response response = builder.build(clock.toUnixMicros(startNanos), endMicros, subscriber.getStatus());
        if (isServerBusy(response)) {
            Duration backoff = Duration.ofMillis(250L << Math.min(retryIndex, MAX_RETRIES));
            clock.sleep(ObjectUtils.min(subscriber.getRetryAfter().orElse(backoff), MAX_RETRY_DELAY));
        }
        return response;
    }

    private void recordCloseFailure(ResponseBuilder builder, TimestampingSubscriber subscriber, String closeReason) {
        Integer status = subscriber.getStatus();
        if (status == null) {
            builder.fail(Fault.REQUEST_FAILED, closeReason);
        } else if (status != 200) {
            endpoint.requireAuthorized(status);
            builder.recordHttpError(status, subscriber.getErrorBody());
        } else if (!builder.isComplete()) {
            builder.fail(Fault.STREAM_BROKEN, "the end-of-stream marker is missing");
        }
    }

    /** Returns why the response ended, or null if it is still open after the poll interval. */
    private @Nullable String awaitClose(Future<?> future) throws InterruptedException {
        try {
            endpoint.getClock().await(future, POLL_INTERVAL);
            return "the response ended";
        } catch (TimeoutException _) {
            return null;
        } catch (ExecutionException e) {
            return HttpEndpoint.describeFailure(e);
        }
    }
}
