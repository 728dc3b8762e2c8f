package depthsweep.testing;

import depthsweep.common.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeoutException;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A deterministic discrete-event clock. Exactly one of its threads runs at a time, until it waits on this clock, and
 * computation takes no simulated time. Its threads are the test's own and those that it starts; they must not block on
 * each other by any other means.
 */
public final class SimulatedClock implements Clock {
    private static final long START_UNIX_MICROS = 1_767_225_600_000_000L;

    private record Waiter(long deadlineNanos, BooleanSupplier isReady, Semaphore permit) {}

    /** In order of arrival, which breaks ties. */
    private final List<Waiter> waiters = new ArrayList<>();

    private volatile long nowNanos;

    @Override
    public long nanoTime() {
        return nowNanos;
    }

    @Override
    public long toUnixMicros(long nanoTime) {
        return START_UNIX_MICROS + nanoTime / 1000;
    }

    @Override
    public void sleep(Duration duration) throws InterruptedException {
        waitUntil(computeDeadline(duration), () -> false);
    }

    @Override
    public <T extends @Nullable Object> T await(Future<T> future, Duration timeout)
            throws InterruptedException, ExecutionException, TimeoutException {
        waitUntil(computeDeadline(timeout), future::isDone);
        if (!future.isDone()) {
            throw new TimeoutException();
        }
        return future.get();
    }

    @Override
    public <T> List<T> invokeAll(List<Callable<T>> tasks) throws InterruptedException {
        List<Future<T>> futures = new ArrayList<>();
        for (Callable<T> task : tasks) {
            var future = new FutureTask<>(task);
            schedule(Duration.ZERO, future);
            futures.add(future);
        }
        waitUntil(Long.MAX_VALUE, () -> futures.stream().allMatch(Future::isDone));
        return Clock.getResults(futures);
    }

    /** Runs {@code task} on a new simulated thread after {@code delay}. */
    public void schedule(Duration delay, Runnable task) {
        Semaphore permit = addWaiter(computeDeadline(delay), () -> false);
        Thread.startVirtualThread(() -> {
            permit.acquireUninterruptibly();
            try {
                task.run();
            } finally {
                resumeNextWaiter();
            }
        });
    }

    private long computeDeadline(Duration duration) {
        return Math.addExact(nowNanos, Math.max(0, duration.toNanos()));
    }

    private void waitUntil(long deadlineNanos, BooleanSupplier isReady) throws InterruptedException {
        Semaphore permit = addWaiter(deadlineNanos, isReady);
        resumeNextWaiter();
        // Returning before the permit is released would let two threads run at once.
        permit.acquireUninterruptibly();
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
    }

    private synchronized Semaphore addWaiter(long deadlineNanos, BooleanSupplier isReady) {
        var permit = new Semaphore(0);
        waiters.add(new Waiter(deadlineNanos, isReady, permit));
        return permit;
    }

    /** Time advances, to the earliest deadline, only if no waiter is ready. */
    private synchronized void resumeNextWaiter() {
        Waiter next = Collections.min(waiters, Comparator.comparingLong(this::getResumeTime));
        nowNanos = getResumeTime(next);
        waiters.remove(next);
        next.permit().release();
    }

    private long getResumeTime(Waiter waiter) {
        return waiter.isReady().getAsBoolean() ? nowNanos : waiter.deadlineNanos();
    }
}
