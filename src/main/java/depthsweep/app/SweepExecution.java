package depthsweep.app;

import static java.util.Objects.requireNonNullElse;

import depthsweep.common.MessageSink;
import depthsweep.engine.SweepRunner;
import depthsweep.engine.event.SweepEvent;
import depthsweep.engine.session.SweepContext;
import depthsweep.metrics.SweepResult;
import depthsweep.plan.Plan;
import depthsweep.progress.BenchyProgressWriter;
import depthsweep.progress.ProgressDisplay;
import depthsweep.prompt.corpus.Corpus;
import depthsweep.redact.SweepRedactor;
import depthsweep.samplelog.SampleLog;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Connects the engine to a sample log and the progress listeners. Shared by {@code run} and {@code resume}. */
public final class SweepExecution {
    private static final AtomicInteger ACTIVE_COUNT = new AtomicInteger();

    final SweepRedactor redactor;
    final MessageSink messages;
    final SweepOutputs outputs;

    private final RunOptions options;
    private final Path directory;
    private final Invocation invocation;

    SweepExecution(RunOptions options, OutputPaths paths, Invocation invocation) {
        this.options = options;
        this.invocation = invocation;
        directory = paths.results();
        redactor = SweepRedactor.of(options.plan(), invocation.environment());
        messages = message -> invocation.printMessage(redactor.redact(message));
        outputs = new SweepOutputs(options, paths, invocation, messages);
    }

    /** Whether the shutdown hook has a sweep to wait for. */
    public static boolean isAnyActive() {
        return ACTIVE_COUNT.get() > 0;
    }

    /** Measures the test cases that {@code stored} lacks, and writes the results. */
    ExitStatus measure(SampleLog sampleLog, SweepResult stored, Corpus corpus, @Nullable String fallbackApiKey) {
        Plan plan = options.plan();
        PrintStream progressFile = outputs.openProgressFile();
        ACTIVE_COUNT.incrementAndGet();
        ExitStatus status = ExitStatus.NOT_STARTED;
        try (progressFile) {
            var context =
                    new SweepContext(plan, corpus, invocation.transport(), directory, redactor::redact, fallbackApiKey);
            Consumer<SweepEvent> listener = event -> {
                if (event instanceof SweepEvent.EntriesAppended appended) {
                    sampleLog.append(appended.entries());
                }
            };
            PrintStream terminal = invocation.terminal() ? invocation.err() : null;
            listener = listener.andThen(new ProgressDisplay(context, messages, terminal));
            BenchyProgressWriter progress = null;
            if (options.emitProgress() != null) {
                PrintStream out = requireNonNullElse(progressFile, invocation.out());
                progress = BenchyProgressWriter.start(out, plan, redactor::redact);
                listener = listener.andThen(progress);
            }
            ExitStatus runStatus = runSweep(new SweepRunner(context, stored, listener));
            status = finishSweep(sampleLog.read(messages), runStatus);
            if (progress != null) {
                progress.writeCompletion(status == ExitStatus.OK, status == ExitStatus.INTERRUPTED);
            }
            return status;
        } finally {
            outputs.recordStreamedFiles();
            // After Ctrl-C the count stays positive, so that the shutdown hook also waits for the caller.
            if (status != ExitStatus.INTERRUPTED) {
                ACTIVE_COUNT.decrementAndGet();
            }
        }
    }

    private ExitStatus runSweep(SweepRunner runner) {
        ExitStatus status = ExitStatus.OK;
        try {
            runner.run();
        } catch (InterruptedException _) {
            status = ExitStatus.INTERRUPTED;
        } catch (SampleLog.WriteException e) {
            messages.print("depthsweep: " + e.getMessage());
            status = ExitStatus.PARTIAL;
        }
        // Ctrl-C also signals a launched server, whose exit may have been detected first.
        return Thread.interrupted() ? ExitStatus.INTERRUPTED : status;
    }

    private ExitStatus finishSweep(SweepResult sweep, ExitStatus runStatus) {
        if (sweep.getVariants().stream().allMatch(variant -> variant.getSession() == null)) {
            return runStatus == ExitStatus.INTERRUPTED ? runStatus : ExitStatus.NOT_STARTED;
        }
        boolean hasMissingResults = runStatus == ExitStatus.OK && !sweep.isFullyMeasured();
        return outputs.writeResults(sweep, hasMissingResults ? ExitStatus.PARTIAL : runStatus);
    }
}
