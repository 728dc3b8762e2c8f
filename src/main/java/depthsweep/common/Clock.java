package depthsweep.common;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** The source of time and of every wait in a measurement. The defaults use real time; tests simulate it. */
public interface Clock {
    long ORIGIN_UNIX_NANOS = System.currentTimeMillis() * 1_000_000 - System.nanoTime();
    Clock SYSTEM = new Clock() {};

    default long nanoTime() {
        return System.nanoTime();
    }

    /** Converts a reading of {@link #nanoTime}, so that a step of the wall clock cannot distort intervals. */
    default long toUnixMicros(long nanoTime) {
        return (ORIGIN_UNIX_NANOS + nanoTime) / 1000;
    }

    default void sleep(Duration duration) throws InterruptedException {
        Thread.sleep(duration);
    }

    default <T extends @Nullable Object> T await(Future<T> future, Duration timeout)
            throws InterruptedException, ExecutionException, TimeoutException {
        return future.get(timeout.toNanos(), TimeUnit.NANOSECONDS);
    }

    /** Runs {@code tasks} concurrently and returns their results in order, or rethrows the first failure. */
    default <T> List<T> invokeAll(List<Callable<T>> tasks) throws InterruptedException {
        try (ExecutorService executor = Executors.newVirtualThreadPerTaskExecutor()) {
            return getResults(executor.invokeAll(tasks));
        }
    }

    /** Returns the results of completed {@code futures}, or rethrows the first failure. */
    static <T> List<T> getResults(List<Future<T>> futures) {
        for (Future<T> future : futures) {
            if (future.state() == Future.State.FAILED) {
                Throwable failure = future.exceptionNow();
                throw failure instanceof RuntimeException e ? e : new IllegalStateException(failure);
            }
        }
        return futures.stream().map(Future::resultNow).toList();
    }
}
