package depthsweep.cli;

import static depthsweep.cli.OptionParser.getLastValue;

import depthsweep.app.Invocation;
import depthsweep.app.OutputOptions;
import depthsweep.plan.parse.JsonFieldParser;
import depthsweep.report.ReportOptions;
import depthsweep.report.export.OutputFormat;
import java.util.List;
import org.apache.commons.cli.CommandLine;

/** The output options shared by {@code run}, {@code resume} and {@code report}. */
final class OutputOptionParser {
    private static final List<OutputFormat> FORMATS = List.of(OutputFormat.values());
    private static final List<String> FORMAT_IDS =
            FORMATS.stream().map(OutputFormat::getId).toList();

    private OutputOptionParser() {}

    static OptionParser addTo(OptionParser parser) {
        return parser.addOption("format", "FORMAT", "One of " + String.join(", ", FORMAT_IDS) + " (default md).")
                .addOption("save-result", "FILE", "Also write the result to FILE.")
                .addFlag("save-total-throughput-timeseries", "For json: add each run's throughput time series.")
                .addFlag("save-all-throughput-timeseries", "For json: add each request's throughput time series.")
                .addOption("hf-id", "ORG/MODEL", "For localmaxxing: the model's Hugging Face id.")
                .addOption("quantization", "NAME", "For localmaxxing: the weight quantization, such as Q4_K_M.")
                .addOption("engine", "NAME", "For localmaxxing: the inference engine, such as llama.cpp.")
                .addOption("hardware", "FIELDS", "For localmaxxing: the hardware, as key=value,... or a JSON object.");
    }

    static OutputOptions parse(CommandLine line, Invocation invocation) {
        OutputFormat format = FORMATS.get(FORMAT_IDS.indexOf(OptionParser.parseFormat(line, FORMAT_IDS)));
        var report = new ReportOptions(
                line.hasOption("save-total-throughput-timeseries"),
                line.hasOption("save-all-throughput-timeseries"),
                getLastValue(line, "hf-id"),
                getLastValue(line, "quantization"),
                getLastValue(line, "engine"),
                JsonFieldParser.parse(OptionParser.getValues(line, "hardware"), "--hardware"));
        String resultFile = getLastValue(line, "save-result");
        return new OutputOptions(format, resultFile == null ? null : invocation.resolvePath(resultFile), report);
    }
}
