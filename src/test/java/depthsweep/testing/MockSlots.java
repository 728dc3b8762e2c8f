package depthsweep.testing;

import depthsweep.common.Clock;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;

/** A fair semaphore that waits on a {@link Clock}, so that it also works in simulated time. */
final class MockSlots {
    private static final Duration MAX_WAIT = Duration.ofDays(1);

    private final Clock clock;
    private final Queue<CompletableFuture<Boolean>> queue = new ArrayDeque<>();
    private int freeCount;

    MockSlots(int slotCount, Clock clock) {
        this.clock = clock;
        freeCount = slotCount;
    }

    /** Returns whether the caller had to wait. */
    boolean acquire() throws InterruptedException {
        var grant = new CompletableFuture<Boolean>();
        synchronized (this) {
            if (freeCount > 0) {
                freeCount--;
                return false;
            }
            queue.add(grant);
        }
        try {
            return clock.await(grant, MAX_WAIT);
        } catch (ExecutionException | TimeoutException e) {
            throw new IllegalStateException("No slot was released", e);
        }
    }

    synchronized void release() {
        if (queue.isEmpty()) {
            freeCount++;
        } else {
            queue.remove().complete(true);
        }
    }
}
