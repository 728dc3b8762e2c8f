package depthsweep.app;

import static java.nio.charset.StandardCharsets.UTF_8;

import depthsweep.analysis.Comparison;
import depthsweep.chart.render.ChartWriter;
import depthsweep.metrics.SweepResult;
import depthsweep.report.export.OutputFormat;
import depthsweep.report.html.HtmlPage;
import depthsweep.report.markdown.SweepMarkdown;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Prints a sweep's result, and writes report.md, report.html and the charts of a sweep or a comparison. */
final class ReportWriter {
    private final SweepResult sweep;
    private final OutputFiles files;
    private @Nullable String markdown;

    ReportWriter(SweepResult sweep, OutputFiles files) {
        this.sweep = sweep;
        this.files = files;
    }

    void printResult(OutputOptions options, PrintStream out) {
        OutputFormat format = options.format();
        files.writeResult(format == OutputFormat.MD ? getMarkdown() : format.render(sweep, options.report()), out);
    }

    void writeReport() {
        writeReport(getMarkdown(), files);
    }

    static void writeReport(String markdown, OutputFiles files) {
        Path file = files.paths.getReportFile();
        files.writeReportFile(file, markdown.getBytes(UTF_8));
        files.messages.print("Report: " + file);
    }

    void writeCharts() {
        Comparison comparison = SweepMarkdown.compareVariants(sweep);
        if (comparison != null) {
            writeCharts(comparison, getMarkdown(), files);
        }
    }

    /** Throws if a file cannot be written. A rendering failure skips only the affected files. */
    static void writeCharts(Comparison comparison, String markdown, OutputFiles files) {
        OutputPaths paths = files.paths;
        Map<Path, byte[]> contents = new LinkedHashMap<>();
        try {
            String page = HtmlPage.render(comparison, markdown);
            contents.put(paths.getPageFile(), page.getBytes(UTF_8));
            ChartWriter.render(comparison, files.messages)
                    .forEach(image -> contents.put(paths.charts().resolve(image.fileName()), image.content()));
        } catch (RuntimeException | VirtualMachineError e) {
            files.messages.print("Cannot draw the charts: " + e + ". The other outputs are not affected.");
        }
        contents.forEach(files::writeReportFile);
        paths.listChartFiles().stream()
                .filter(file -> !contents.containsKey(file))
                .forEach(files::deleteStaleFile);
        for (Path file : contents.keySet().stream().limit(2).toList()) {
            files.messages.print((file.equals(paths.getPageFile()) ? "Page:   " : "Chart:  ") + file);
        }
    }

    private String getMarkdown() {
        if (markdown == null) {
            markdown = SweepMarkdown.render(sweep);
        }
        return markdown;
    }
}
