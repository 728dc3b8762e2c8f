package depthsweep.app;

import static java.util.Objects.requireNonNullElse;

import depthsweep.common.Version;
import depthsweep.engine.session.ServerConnection;
import depthsweep.metrics.SweepResult;
import depthsweep.plan.Plan;
import depthsweep.plan.ServerTarget;
import depthsweep.plan.Variant;
import depthsweep.prompt.corpus.Corpus;
import depthsweep.samplelog.SampleLog;
import depthsweep.samplelog.entry.SweepHeader;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Creates a sweep's directory and sample log, and measures it. */
public record NewSweep(
        RunOptions options,
        @Nullable Path planFile,
        @Nullable String outputDirectory) {
    /** Throws if {@link #run} would reject an output path. Writes nothing. */
    public void checkOutputs(Invocation invocation) throws InterruptedException {
        OutputPaths paths = OutputPaths.of(outputDirectory, resolveName(invocation), invocation);
        new SweepOutputs(options, paths, invocation, _ -> {}).reserveForNewSweep(planFile);
    }

    public ExitStatus run(Invocation invocation) throws InterruptedException {
        if (outputDirectory != null) {
            SampleLog.requireAbsent(invocation.resolvePath(outputDirectory));
        }
        String name = resolveName(invocation);
        OutputPaths paths = OutputPaths.of(outputDirectory, name, invocation);
        var execution = new SweepExecution(options, paths, invocation);
        execution.outputs.reserveForNewSweep(planFile);
        Corpus corpus = Corpus.open(options.plan().settings(), invocation.directory(), execution.messages);
        List<Path> createdPaths = FilePaths.listMissingPaths(paths.getSampleLogFile());

        Plan storablePlan = execution.redactor.getStorablePlan();
        var header = new SweepHeader(SweepHeader.CURRENT_FORMAT, Version.CURRENT, Instant.now(), name, storablePlan);
        ExitStatus status;
        try (SampleLog sampleLog = SampleLog.create(paths.results(), header, execution.redactor::redactForSampleLog)) {
            SweepResult stored = sampleLog.read(execution.messages);
            TrustedSweeps.add(stored, invocation);
            status = execution.measure(sampleLog, stored, corpus, invocation.getFallbackApiKey());
        }
        if (status == ExitStatus.NOT_STARTED) {
            // The sample log has no samples, and would block the corrected command. Server logs are kept. A directory
            // is deleted only if this command created it and it is empty.
            Stream.concat(Stream.of(paths.getSampleLogFile()), createdPaths.stream())
                    .forEach(path -> path.toFile().delete());
        }
        return status;
    }

    /** Always queries a single running server, so that no file is created if it is unreachable. */
    private String resolveName(Invocation invocation) throws InterruptedException {
        Plan plan = options.plan();
        Variant variant = plan.variants().getFirst();
        String model = requireNonNullElse(variant.model(), "sweep");
        if (variant.target() instanceof ServerTarget.Launched launched) {
            model = findModelArgument(launched.command()).orElse(model);
        } else if (variant.target() instanceof ServerTarget.Running running
                && plan.variants().size() == 1) {
            String apiKey = invocation.getFallbackApiKey();
            var client = ServerConnection.connect(invocation.transport(), running, variant, plan.settings(), apiKey);
            model = client.getInfo().model();
        }
        return requireNonNullElse(plan.name(), OutputPaths.createTimestampedName(model));
    }

    private static Optional<String> findModelArgument(List<String> command) {
        return IntStream.range(1, command.size())
                .filter(index -> command.get(index - 1).matches("-m|--model(-path)?|-hf|--hf-repo|serve"))
                .mapToObj(command::get)
                .filter(argument -> !argument.startsWith("-"))
                .map(argument -> argument.replaceAll("^.*[/\\\\]|\\.gguf$", ""))
                .findFirst();
    }
}
