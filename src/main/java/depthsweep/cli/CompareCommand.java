package depthsweep.cli;

import static depthsweep.cli.OptionParser.getLastValue;
import static java.util.Objects.requireNonNullElse;

import depthsweep.app.ComparisonRun;
import depthsweep.app.ExitStatus;
import depthsweep.app.Invocation;
import depthsweep.app.OutputPaths;
import java.util.List;
import org.apache.commons.cli.CommandLine;

/** {@code depthsweep compare}: compares sweeps and imported results. Needs no server. */
final class CompareCommand {
    private static final String GATE_HELP = "Exit with status 3 if a series' tg or pp is below RATIO times the"
            + " baseline's, overall or in a depth range, or if the series failed or is incomplete.";

    static final OptionParser PARSER = new OptionParser("compare", """
                    Usage: depthsweep compare [NAME=]INPUT... [options]

                    Compares sweeps and other tools' results. INPUT is a sweep directory, a result file, or - for
                    standard input. NAME= names its series.
                    """)
            .addOption("baseline", "NAME", "The series that the others are compared with (default: the first).")
            .addOption("format", "md|csv", "The format of standard output (default md).")
            .addOption("out", "DIR", "Write report.md, report.html and the charts to DIR.")
            .addOption("name", "NAME", "Without --out, write to sweeps/NAME and charts/NAME (default compare-TIME).")
            .addOption("save-result", "FILE", "Also write the result to FILE.")
            .addOption("fail-below", "RATIO", GATE_HELP);

    private CompareCommand() {}

    static ExitStatus run(List<String> arguments, Invocation invocation) {
        CommandLine line = PARSER.parse(arguments);
        if (line.getArgList().isEmpty()) {
            throw PARSER.createUsageError(
                    "Nothing to compare. Specify a sweep directory, a result file, or - for standard input.");
        }
        boolean csv = OptionParser.parseFormat(line, List.of("md", "csv")).equals("csv");
        String ratio = line.getOptionValue("fail-below");
        if (ratio != null && (!ratio.matches("\\d*\\.?\\d+") || Double.parseDouble(ratio) == 0)) {
            throw PARSER.createUsageError("--fail-below: '" + ratio + "' is not a positive ratio, such as 0.95.");
        }
        String name = requireNonNullElse(getLastValue(line, "name"), OutputPaths.createTimestampedName("compare"));
        if (name.matches("(?s)\\.*|.*[/\\\\].*")) {
            throw PARSER.createUsageError("--name: '" + name + "' is not a directory name. For a path, use --out.");
        }
        var comparison = new ComparisonRun(
                OutputPaths.of(getLastValue(line, "out"), name, invocation),
                line.hasOption("save-result") ? invocation.resolvePath(line.getOptionValue("save-result")) : null,
                csv,
                line.getOptionValue("baseline"),
                ratio == null ? null : Double.valueOf(ratio));
        return comparison.run(line.getArgList(), invocation);
    }
}
