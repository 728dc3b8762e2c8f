package depthsweep.server.http;

import depthsweep.common.Clock;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** Sends HTTP requests, and provides the clock that times them. The defaults use sockets and real time. */
public interface Transport {
    Duration CONNECT_TIMEOUT = Duration.ofSeconds(5);
    Transport SYSTEM = new Transport() {};

    default Clock getClock() {
        return Clock.SYSTEM;
    }

    default <T> CompletableFuture<HttpResponse<T>> sendAsync(HttpRequest request, HttpResponse.BodyHandler<T> handler) {
        return Sockets.CLIENT.sendAsync(request, handler);
    }

    /** Creates the client on first use, since commands that only read files need none. */
    final class Sockets {
        /**
         * Uses HTTP/1.1, because uvicorn drops the body of a request that offers an upgrade. Callbacks run on the thread
         * that reads the socket, so that no thread switch delays a chunk's timestamp.
         */
        private static final HttpClient CLIENT = HttpClient.newBuilder()
                .version(HttpClient.Version.HTTP_1_1)
                .proxy(HttpClient.Builder.NO_PROXY)
                .connectTimeout(CONNECT_TIMEOUT)
                .executor(Runnable::run)
                .build();

        private Sockets() {}
    }
}
