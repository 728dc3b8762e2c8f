package depthsweep.engine.schedule;

import static java.util.Objects.requireNonNull;

import depthsweep.engine.event.SweepEvent;
import depthsweep.plan.Settings;
import depthsweep.samplelog.entry.VariantEnd;
import java.util.ArrayDeque;
import java.util.Optional;
import java.util.Queue;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Sweeps each unfinished variant once, in plan order. */
public final class SequentialScheduler implements Scheduler {
    private final Settings settings;
    private final int runCount;
    private final Consumer<SweepEvent> listener;
    private final Queue<VariantState> pendingVariants = new ArrayDeque<>();
    private @Nullable VariantState current;
    private @Nullable DepthSchedule schedule;

    public SequentialScheduler(Settings settings, int runCount, SweepState state, Consumer<SweepEvent> listener) {
        this.settings = settings;
        this.runCount = runCount;
        this.listener = listener;
        pendingVariants.addAll(state.getVariants());
        pendingVariants.removeIf(variant -> variant.stored.isFullyMeasured());
    }

    @Override
    public Optional<Task> getNextTask() {
        if (current != null) {
            VariantEnd end = current.getEnd();
            if (end == null) {
                return Optional.of(requireNonNull(schedule).getNextTask());
            }
            if (end.outcome() == VariantEnd.Outcome.FAILED
                    && settings.execution().exitOnFirstFail()) {
                return Optional.empty();
            }
        }
        current = pendingVariants.poll();
        return Optional.ofNullable(current).map(next -> new Task.OpenSession(next.variant.name()));
    }

    @Override
    public void recordOutcome(TaskOutcome outcome) {
        switch (outcome) {
            case TaskOutcome.Opened(double msPerToken) ->
                schedule = new DepthSchedule(settings, runCount, requireNonNull(current), msPerToken, listener);
            case TaskOutcome.Failed failure -> requireNonNull(schedule).recordFailure(failure);
            case TaskOutcome.Completed _ -> {}
        }
    }
}
