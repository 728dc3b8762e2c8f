package depthsweep.app;

import depthsweep.common.UserException;
import depthsweep.launch.OrphanProcesses;
import depthsweep.metrics.SweepResult;
import depthsweep.plan.Plan;
import depthsweep.plan.Variant;
import depthsweep.prompt.corpus.Corpus;
import depthsweep.redact.SweepRedactor;
import depthsweep.report.export.OutputFormat;
import depthsweep.samplelog.SampleLog;
import depthsweep.samplelog.entry.ProcessStart;
import depthsweep.samplelog.entry.SweepHeader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Reports or resumes a sweep from its sample log. */
public record StoredSweep(SweepResult sweep, OutputPaths paths, OutputOptions output, Invocation invocation) {
    /** {@code path} is a sweep directory or its sample log. */
    public static StoredSweep read(Path path, OutputOptions output, Invocation invocation) {
        if (Files.isRegularFile(path) && !path.endsWith(SampleLog.FILE_NAME)) {
            throw new UserException(path + " is a file. Specify a sweep directory, or use depthsweep compare.");
        }
        Path directory = Files.isRegularFile(path) ? path.resolveSibling("") : path;
        SweepResult sweep = SampleLog.read(directory, invocation::printMessage);
        return new StoredSweep(sweep, OutputPaths.ofStored(directory, sweep.getHeader()), output, invocation);
    }

    public ExitStatus report() {
        var files = new OutputFiles(paths, paths.listDataFiles(), invocation::printMessage);
        if (output.format() == OutputFormat.MD) {
            files.reserveReports(UntrackedReports.predatesManifest(sweep.getHeader()));
        }
        files.reserveResultFile(output.resultFile());
        var writer = new ReportWriter(sweep, files);
        writer.printResult(output, invocation.out());
        if (output.format() == OutputFormat.MD) {
            try {
                writer.writeReport();
                writer.writeCharts();
            } catch (UserException e) {
                // The result is already printed, so a read-only sweep directory is not a failure.
                invocation.printMessage(String.valueOf(e.getMessage()));
            }
        }
        return sweep.isFullyMeasured() ? ExitStatus.OK : ExitStatus.PARTIAL;
    }

    /** Measures the missing test cases. {@code confirmed} skips the confirmation prompt for an untrusted sweep. */
    public ExitStatus resume(@Nullable String apiKey, boolean confirmed) {
        if (sweep.isFullyMeasured()) {
            invocation.printMessage("This sweep is complete.");
            return report();
        }
        SweepHeader header = sweep.getHeader();
        var prompter = new ResumePrompter(invocation);
        boolean trusted = TrustedSweeps.isTrusted(sweep, invocation);
        if (!trusted && !confirmed) {
            prompter.confirmSideEffects(header.plan());
        }
        // An untrusted sweep names its own placeholders and URL, so it receives nothing from this user's environment.
        Plan plan = prompter.restorePlan(header.plan(), apiKey, trusted ? invocation.environment() : Map.of());
        String fallbackApiKey = trusted ? invocation.getFallbackApiKey() : null;

        var execution = new SweepExecution(new RunOptions(plan, output, false, null), paths, invocation);
        SweepRedactor redactor = execution.redactor;
        execution.outputs.reserveForResume(header);
        // New entries must name their variant exactly as the existing header does.
        List<String> variantNames = plan.variants().stream().map(Variant::name).toList();
        UnaryOperator<String> redact = text -> variantNames.contains(text) ? text : redactor.redactForSampleLog(text);
        try (SampleLog sampleLog = SampleLog.reopen(paths.results(), redact)) {
            // Read again under the lock, since another process may have appended entries.
            SweepResult stored = sampleLog.read(_ -> {});
            stored.getVariants().stream()
                    .flatMap(variant -> variant.getEntries(ProcessStart.class).stream())
                    .filter(OrphanProcesses::stopProcess)
                    .map(orphan -> "Stopped the orphaned server (process " + orphan.pid() + ").")
                    .forEach(execution.messages::print);
            Corpus corpus = Corpus.open(plan.settings(), invocation.directory(), execution.messages);
            return execution.measure(sampleLog, stored, corpus, fallbackApiKey);
        } catch (UserException e) {
            throw e.mapMessage(redactor::redact);
        }
    }
}
