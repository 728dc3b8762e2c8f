package depthsweep.testing;

import depthsweep.common.Clock;
import depthsweep.server.http.Transport;
import java.io.IOException;
import java.net.ConnectException;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** The mock server in simulated time, as a transport that delivers every request to it. */
public final class SimulatedServer implements Transport {
    /** Nothing can listen on port 0, so a request that bypasses the transport fails. */
    public static final String URL = "http://127.0.0.1:0";

    private final SimulatedClock clock = new SimulatedClock();
    private final MockServerConfig config;
    private final MockBackend backend;
    private boolean isStopped;

    public SimulatedServer(MockServerConfig config) {
        this.config = config;
        backend = new MockBackend(config, clock);
    }

    MockServerConfig getConfig() {
        return config;
    }

    @Override
    public Clock getClock() {
        return clock;
    }

    @Override
    public <T> CompletableFuture<HttpResponse<T>> sendAsync(HttpRequest request, HttpResponse.BodyHandler<T> handler) {
        if (isStopped) {
            return CompletableFuture.failedFuture(new ConnectException());
        }
        var exchange = new SimulatedExchange<>(request, handler);
        clock.schedule(Duration.ZERO, () -> {
            try {
                backend.respond(exchange, exchange.readRequest());
            } catch (IOException | InterruptedException _) {
                // The client cancelled the request, or an injected fault closed the connection.
            } finally {
                exchange.future.completeExceptionally(new IOException("The connection was closed"));
            }
        });
        return exchange.future;
    }

    public List<MockServer.RecordedRequest> getRequests() {
        return backend.getRequests();
    }

    public void clearCache() {
        backend.clearCache();
    }

    /** Runs {@code action} after {@code delay} of simulated time, as to change the server during a sweep. */
    public void schedule(Duration delay, Runnable action) {
        clock.schedule(delay, action);
    }

    /** Rejects all later connections. */
    public void stop() {
        isStopped = true;
    }
}
