package depthsweep.server.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import depthsweep.common.Clock;
import java.io.ByteArrayOutputStream;
import java.net.http.HttpResponse;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Flow;
import org.jspecify.annotations.Nullable;

/**
 * Queues a response's bytes with their arrival times. The client shares its cores with the server, so parsing is
 * deferred to another thread.
 */
final class TimestampingSubscriber implements HttpResponse.BodyHandler<Void>, Flow.Subscriber<List<ByteBuffer>> {
    private static final int MAX_ERROR_BODY_BYTES = 1 << 16;

    private record TimestampedBuffers(long arrivalNanos, List<ByteBuffer> buffers) {}

    private final Clock clock;
    private final Queue<TimestampedBuffers> queue = new ConcurrentLinkedQueue<>();
    private final ByteArrayOutputStream errorBody = new ByteArrayOutputStream();
    private volatile HttpResponse.@Nullable ResponseInfo responseInfo;

    TimestampingSubscriber(Clock clock) {
        this.clock = clock;
    }

    @Override
    public HttpResponse.BodySubscriber<Void> apply(HttpResponse.ResponseInfo info) {
        responseInfo = info;
        return HttpResponse.BodySubscribers.fromSubscriber(this);
    }

    @Override
    public void onSubscribe(Flow.Subscription subscription) {
        subscription.request(Long.MAX_VALUE);
    }

    @Override
    public void onNext(List<ByteBuffer> buffers) {
        queue.add(new TimestampedBuffers(clock.nanoTime(), buffers));
    }

    /** The request's future reports the failure. */
    @Override
    public void onError(Throwable failure) {}

    @Override
    public void onComplete() {}

    /** Passes the queued bytes to {@code parser} if the status is 200, and otherwise adds them to the error body. */
    void drainTo(EventStreamParser parser, long startNanos) {
        for (var received = queue.poll(); received != null; received = queue.poll()) {
            for (ByteBuffer buffer : received.buffers()) {
                if (Objects.equals(getStatus(), 200)) {
                    parser.parse((received.arrivalNanos() - startNanos) / 1000, buffer);
                } else {
                    while (buffer.hasRemaining() && errorBody.size() < MAX_ERROR_BODY_BYTES) {
                        errorBody.write(buffer.get());
                    }
                }
            }
        }
    }

    String getErrorBody() {
        return errorBody.toString(UTF_8);
    }

    @Nullable
    Integer getStatus() {
        HttpResponse.ResponseInfo info = responseInfo;
        return info == null ? null : info.statusCode();
    }

    /** The delay in the {@code Retry-After} header, if it is a number of seconds. */
    Optional<Duration> getRetryAfter() {
        return Optional.ofNullable(responseInfo)
                .flatMap(info -> info.headers().firstValue("Retry-After"))
                .filter(value -> value.matches("\\d{1,6}"))
                .map(seconds -> Duration.ofSeconds(Long.parseLong(seconds)));
    }
}
