package depthsweep.report.export;

import depthsweep.metrics.SweepResult;
import depthsweep.report.ReportOptions;
import depthsweep.report.csv.BenchyCsv;
import depthsweep.report.csv.RequestsCsv;
import depthsweep.report.json.BenchyJson;
import depthsweep.report.json.LocalMaxxingJson;
import depthsweep.report.json.SummaryJson;
import depthsweep.report.markdown.SweepMarkdown;

/** The output formats of a sweep result. */
public enum OutputFormat {
    MD("md"),
    JSON("json"),
    CSV("csv"),
    REQUESTS("requests"),
    SUMMARY("summary"),
    LOCALMAXXING("localmaxxing");

    private final String id;

    OutputFormat(String id) {
        this.id = id;
    }

    /** The value of {@code --format}. */
    public String getId() {
        return id;
    }

    public String render(SweepResult sweep, ReportOptions options) {
        return switch (this) {
            case MD -> SweepMarkdown.render(sweep);
            case JSON -> BenchyJson.render(sweep, options);
            case CSV -> BenchyCsv.render(sweep, options);
            case REQUESTS -> RequestsCsv.render(sweep, options);
            case SUMMARY -> SummaryJson.render(sweep);
            case LOCALMAXXING -> LocalMaxxingJson.render(sweep, options);
        };
    }
}
