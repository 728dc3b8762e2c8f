package depthsweep.app;

import depthsweep.analysis.Comparison;
import depthsweep.report.csv.ComparisonCsv;
import depthsweep.report.markdown.ComparisonMarkdown;
import depthsweep.report.text.ComparisonNotes;
import depthsweep.report.text.GateReport;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Compares inputs and writes the reports. A non-null {@code minRatio} enables the regression gate. */
public record ComparisonRun(
        OutputPaths paths,
        @Nullable Path resultFile,
        boolean csv,
        @Nullable String baseline,
        @Nullable Double minRatio) {
    public ExitStatus run(List<String> inputArguments, Invocation invocation) {
        paths.requireNoStoredSweep();
        var inputs = new CompareInputs(inputArguments, invocation);
        var files = new OutputFiles(paths, inputs.files, invocation::printMessage);
        files.reserveReports(false);
        files.checkReportsWritable();
        files.reserveResultFile(resultFile);
        if (minRatio == null) {
            inputs.requireMeasurements();
        } else if (baseline == null) {
            inputs.requireMeasuredFirstSeries();
        }
        Comparison comparison = Comparison.of(inputs.series, baseline);
        GateReport gate = minRatio == null ? null : GateReport.of(comparison, inputs.unmeasuredNames, minRatio);
        String markdown = new ComparisonMarkdown(comparison, inputs.variants).render();
        files.writeResult(csv ? ComparisonCsv.render(comparison) : markdown, invocation.out());
        ComparisonNotes.formatWarnings(comparison).forEach(invocation::printMessage);
        ReportWriter.writeReport(markdown, files);
        ReportWriter.writeCharts(comparison, markdown, files);
        if (gate == null) {
            return ExitStatus.OK;
        }
        gate.lines().forEach(invocation::printMessage);
        return gate.passed() ? ExitStatus.OK : ExitStatus.GATE_FAILED;
    }
}
