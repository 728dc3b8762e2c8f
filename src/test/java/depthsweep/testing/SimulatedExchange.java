package depthsweep.testing;

import static java.util.Objects.requireNonNull;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient.Version;
import java.net.http.HttpHeaders;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Flow;
import javax.net.ssl.SSLSession;
import org.jspecify.annotations.Nullable;

/** Connects one request and its body handler to the mock, with no latency and no backpressure. */
final class SimulatedExchange<T> implements MockExchange, Flow.Subscription {
    private record ResponseHead(int statusCode, HttpHeaders headers, Version version)
            implements HttpResponse.ResponseInfo {}

    private record SimulatedResponse<T>(HttpRequest request, int statusCode, HttpHeaders headers, T body)
            implements HttpResponse<T> {
        @Override
        public Optional<HttpResponse<T>> previousResponse() {
            return Optional.empty();
        }

        @Override
        public Optional<SSLSession> sslSession() {
            return Optional.empty();
        }

        @Override
        public URI uri() {
            return request.uri();
        }

        @Override
        public Version version() {
            return Version.HTTP_1_1;
        }
    }

    final CompletableFuture<HttpResponse<T>> future = new CompletableFuture<>();
    private final HttpRequest request;
    private final HttpResponse.BodyHandler<T> handler;
    private @Nullable ResponseHead head;
    private HttpResponse.@Nullable BodySubscriber<T> subscriber;

    SimulatedExchange(HttpRequest request, HttpResponse.BodyHandler<T> handler) {
        this.request = request;
        this.handler = handler;
    }

    HttpMessage readRequest() {
        Map<String, String> headers = new HashMap<>();
        request.headers()
                .map()
                .forEach((name, values) -> headers.put(name.toLowerCase(Locale.ROOT), values.getFirst()));
        return new HttpMessage(request.uri().getRawPath(), headers, readBody(request));
    }

    /** A publisher of a byte array delivers it on the subscribing thread. */
    private static byte[] readBody(HttpRequest request) {
        var body = new ByteArrayOutputStream();
        request.bodyPublisher()
                .ifPresent(publisher -> publisher.subscribe(new Flow.Subscriber<>() {
                    @Override
                    public void onSubscribe(Flow.Subscription subscription) {
                        subscription.request(Long.MAX_VALUE);
                    }

                    @Override
                    public void onNext(ByteBuffer buffer) {
                        byte[] bytes = new byte[buffer.remaining()];
                        buffer.get(bytes);
                        body.writeBytes(bytes);
                    }

                    @Override
                    public void onError(Throwable failure) {
                        throw new IllegalStateException(failure);
                    }

                    @Override
                    public void onComplete() {}
                }));
        return body.toByteArray();
    }

    @Override
    public void writeResponse(int status, Map<String, String> headers, byte[] body) throws IOException {
        writeHead(status, headers);
        writeChunk(body);
        endStream();
    }

    @Override
    public void startStream() throws IOException {
        writeHead(200, Map.of("Content-Type", "text/event-stream"));
    }

    private void writeHead(int status, Map<String, String> headers) throws IOException {
        requireConnected();
        Map<String, List<String>> valuesByName = new HashMap<>();
        headers.forEach((name, value) -> valuesByName.put(name, List.of(value)));

        head = new ResponseHead(status, HttpHeaders.of(valuesByName, (_, _) -> true), Version.HTTP_1_1);
        subscriber = handler.apply(head);
        subscriber.onSubscribe(this);
    }

    @Override
    public void writeChunk(byte[] bytes) throws IOException {
        requireConnected();
        requireNonNull(subscriber).onNext(List.of(ByteBuffer.wrap(bytes)));
    }

    @Override
    public void endStream() throws IOException {
        requireConnected();
        requireNonNull(subscriber).onComplete();
        // The JDK completes some bodies on the common pool, and simulated time must not advance meanwhile.
        T body = subscriber.getBody().toCompletableFuture().join();
        future.complete(new SimulatedResponse<>(request, requireNonNull(head).statusCode(), head.headers(), body));
    }

    private void requireConnected() throws IOException {
        if (future.isDone()) {
            throw new IOException("The client cancelled the request");
        }
    }

    @Override
    public void request(long count) {}

    @Override
    public void cancel() {}
}
