package depthsweep.app;

import static java.nio.charset.StandardCharsets.UTF_8;

import depthsweep.common.MessageSink;
import depthsweep.common.UserException;
import depthsweep.metrics.SweepResult;
import depthsweep.plan.Plan;
import depthsweep.plan.ServerTarget;
import depthsweep.plan.Variant;
import depthsweep.samplelog.SampleLog;
import depthsweep.samplelog.entry.SweepHeader;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reserves and writes the outputs of a new or resumed sweep, other than its sample log. */
final class SweepOutputs {
    private final RunOptions options;
    private final Invocation invocation;
    private final MessageSink messages;
    private final OutputPaths paths;
    private final OutputFiles files;
    private final @Nullable Path progressFile;

    SweepOutputs(RunOptions options, OutputPaths paths, Invocation invocation, MessageSink messages) {
        this.options = options;
        this.invocation = invocation;
        this.messages = messages;
        this.paths = paths;
        files = new OutputFiles(paths, listPlanInputs(options.plan(), invocation.directory()), messages);
        String destination = options.emitProgress();
        progressFile = destination == null || destination.equals("-") ? null : invocation.resolvePath(destination);
    }

    /** Returns the corpus, the prompts, and every file that a server command names, such as the model. */
    private static List<Path> listPlanInputs(Plan plan, Path workingDirectory) {
        List<String> arguments = new ArrayList<>();
        Stream.ofNullable(plan.settings().text().corpus()).forEach(arguments::add);
        Stream.ofNullable(plan.settings().text().prompts()).forEach(arguments::add);
        for (Variant variant : plan.variants()) {
            if (variant.target() instanceof ServerTarget.Launched launched) {
                arguments.addAll(launched.command());
            }
        }
        return arguments.stream()
                .flatMap(argument -> FilePaths.findExistingPath(workingDirectory, argument).stream())
                .toList();
    }

    void reserveForNewSweep(@Nullable Path planFile) {
        SampleLog.requireAbsent(paths.results());
        paths.requireNoStoredSweep();
        Stream.ofNullable(planFile).forEach(files::addInput);
        reserveOutputs(false);
        listServerLogs().forEach(log -> files.reserveLog(log, false));
    }

    void reserveForResume(SweepHeader header) {
        files.addInput(paths.getSampleLogFile());
        reserveOutputs(UntrackedReports.predatesManifest(header));
        listServerLogs().forEach(log -> files.reserveLog(log, true));
    }

    private void reserveOutputs(boolean predatesManifest) {
        files.reserveReports(predatesManifest);
        files.checkReportsWritable();
        files.reserveResultFile(options.output().resultFile());
        if (progressFile != null) {
            files.reserveOptionFile("--emit-progress", progressFile);
        }
    }

    private List<Path> listServerLogs() {
        List<Variant> variants = options.plan().variants();
        return paths.listServerLogs(
                index -> index < variants.size() && variants.get(index).target() instanceof ServerTarget.Launched);
    }

    @Nullable
    PrintStream openProgressFile() {
        if (progressFile == null) {
            return null;
        }
        files.prepareFile(progressFile);
        try {
            return new PrintStream(Files.newOutputStream(progressFile), false, UTF_8);
        } catch (IOException e) {
            throw UserException.ofFile("write", progressFile, e, "Set --emit-progress to another path.");
        }
    }

    /** Adds the progress file and the server logs to the manifest. */
    void recordStreamedFiles() {
        Stream.concat(Stream.ofNullable(progressFile), listServerLogs().stream())
                .forEach(files::recordFile);
    }

    /** Returns {@code status}, or PARTIAL instead of OK if an output could not be written. */
    ExitStatus writeResults(SweepResult sweep, ExitStatus status) {
        Path directory = paths.results();
        if (status != ExitStatus.OK && options.noResultsOnFail()) {
            messages.print(
                    "No result is printed because of --no-results-on-fail. The samples are in " + directory + ".");
            return status;
        }
        var writer = new ReportWriter(sweep, files);
        PrintStream out = "-".equals(options.emitProgress()) ? invocation.err() : invocation.out();
        // AWT cannot initialize during JVM shutdown, so an interrupted sweep has no charts.
        Runnable lastStep = status == ExitStatus.INTERRUPTED
                ? () -> messages.print("Interrupted. To continue: depthsweep resume " + directory)
                : writer::writeCharts;
        for (Runnable step : List.of(() -> writer.printResult(options.output(), out), writer::writeReport, lastStep)) {
            try {
                step.run();
            } catch (UserException e) {
                messages.print("depthsweep: " + e.getMessage() + " The samples are stored. To retry: depthsweep report "
                        + directory);
                status = status == ExitStatus.OK ? ExitStatus.PARTIAL : status;
            }
        }
        return status;
    }
}
