package depthsweep.app;

import depthsweep.report.ReportOptions;
import depthsweep.report.export.OutputFormat;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** How a sweep's result is printed. {@code resultFile} receives a copy. */
public record OutputOptions(OutputFormat format, @Nullable Path resultFile, ReportOptions report) {}
