package depthsweep.engine;

import static java.util.Objects.requireNonNull;

import depthsweep.common.UserException;
import depthsweep.engine.event.EventPublisher;
import depthsweep.engine.event.SweepEvent;
import depthsweep.engine.identity.ServerMismatchException;
import depthsweep.engine.schedule.MeasurementTask;
import depthsweep.engine.schedule.Scheduler;
import depthsweep.engine.schedule.SequentialScheduler;
import depthsweep.engine.schedule.SweepState;
import depthsweep.engine.schedule.Task;
import depthsweep.engine.session.ServerConnection;
import depthsweep.engine.session.SweepContext;
import depthsweep.metrics.SweepResult;
import depthsweep.samplelog.SampleLog;
import depthsweep.samplelog.entry.VariantEnd;
import depthsweep.samplelog.entry.VariantEnd.Outcome;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Executes a scheduler's tasks. A failed variant does not affect the others. */
public final class SweepRunner {
    private final SweepContext context;
    private final SweepState state;
    private final Consumer<SweepEvent> listener;
    private final Map<String, ServerConnection> connections = new LinkedHashMap<>();

    /** {@code listener} must store appended entries. {@code stored} has the plan's variants, in the same order. */
    public SweepRunner(SweepContext context, SweepResult stored, Consumer<SweepEvent> listener) {
        this.context = context;
        state = new SweepState(context.plan(), stored);
        this.listener = listener.andThen(state);
    }

    /** Measures everything that the stored sweep lacks. */
    public void run() throws InterruptedException {
        run(SequentialScheduler::new);
    }

    void run(Scheduler.Factory factory) throws InterruptedException {
        Scheduler scheduler = factory.create(context.plan().settings(), context.getRunCount(), state, listener);
        try {
            for (Optional<Task> task = scheduler.getNextTask(); task.isPresent(); task = scheduler.getNextTask()) {
                execute(task.get(), scheduler);
            }
        } catch (InterruptedException e) {
            List.copyOf(connections.keySet()).forEach(variant -> abort(variant, Outcome.INTERRUPTED, null));
            throw e;
        } finally {
            connections.values().forEach(ServerConnection::close);
        }
    }

    private void execute(Task task, Scheduler scheduler) throws InterruptedException {
        checkInterrupted();
        ServerConnection connection = connections.computeIfAbsent(task.variant(), this::createConnection);
        try {
            switch (task) {
                case Task.OpenSession _ -> scheduler.recordOutcome(connection.open());
                case MeasurementTask measurement -> scheduler.recordOutcome(connection.measure(measurement));
                case Task.CloseSession _ ->
                    requireNonNull(connections.remove(task.variant())).close();
                case Task.EndVariant end -> endVariant(end);
            }
        } catch (SampleLog.WriteException | ServerMismatchException e) {
            throw e;
        } catch (UserException e) {
            checkInterrupted();
            abort(task.variant(), Outcome.FAILED, e.getMessage());
        }
    }

    /** Ctrl-C also signals a launched server, whose exit may be detected before any wait sees the interrupt. */
    private static void checkInterrupted() throws InterruptedException {
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
    }

    private ServerConnection createConnection(String variant) {
        return new ServerConnection(context, state.getVariant(variant), new EventPublisher(variant, listener));
    }

    private void abort(String variant, Outcome outcome, @Nullable String reason) {
        endVariant(new Task.EndVariant(
                variant, outcome, requireNonNull(connections.get(variant)).getDepth(), reason));
    }

    private void endVariant(Task.EndVariant task) {
        VariantEnd end;
        try (ServerConnection connection = requireNonNull(connections.remove(task.variant()))) {
            end = connection.reportEnd(task);
        }
        listener.accept(new SweepEvent.EntriesAppended(task.variant(), List.of(end)));
    }
}
