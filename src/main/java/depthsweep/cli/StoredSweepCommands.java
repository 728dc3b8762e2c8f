package depthsweep.cli;

import depthsweep.app.ExitStatus;
import depthsweep.app.Invocation;
import depthsweep.app.OutputOptions;
import depthsweep.app.StoredSweep;
import java.util.List;
import org.apache.commons.cli.CommandLine;

/** {@code depthsweep report} and {@code depthsweep resume}. */
final class StoredSweepCommands {
    static final OptionParser REPORT_PARSER = OutputOptionParser.addTo(new OptionParser("report", """
            Usage: depthsweep report DIR [options]

            Prints a stored sweep. With --format md, also regenerates report.md, report.html and the charts.
            """));

    static final OptionParser RESUME_PARSER = OutputOptionParser.addTo(new OptionParser("resume", """
                    Usage: depthsweep resume DIR [options]

                    Continues a sweep that was interrupted, killed or partly failed. Completed runs are not repeated.
                    Secrets are not stored. A sweep that you started reads its secret variables from the environment;
                    other secrets are prompted for, or read from standard input, one per line.
                    """)
            .addOption("api-key", "KEY", "The server's API key.")
            .addFlag("yes", "Run the stored commands of a sweep that you did not start, without confirmation."));

    private StoredSweepCommands() {}

    static ExitStatus reportSweep(List<String> arguments, Invocation invocation) {
        return openSweep(REPORT_PARSER.parse(arguments), REPORT_PARSER, invocation)
                .report();
    }

    static ExitStatus resumeSweep(List<String> arguments, Invocation invocation) {
        CommandLine line = RESUME_PARSER.parse(arguments);
        return openSweep(line, RESUME_PARSER, invocation).resume(line.getOptionValue("api-key"), line.hasOption("yes"));
    }

    private static StoredSweep openSweep(CommandLine line, OptionParser parser, Invocation invocation) {
        OutputOptions output = OutputOptionParser.parse(line, invocation);
        if (line.getArgList().size() != 1) {
            throw parser.createUsageError("Specify one sweep directory, such as sweeps/NAME.");
        }
        return StoredSweep.read(invocation.resolvePath(line.getArgList().getFirst()), output, invocation);
    }
}
