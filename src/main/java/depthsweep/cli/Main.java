package depthsweep.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import depthsweep.app.ExitStatus;
import depthsweep.app.Invocation;
import depthsweep.app.SweepExecution;
import depthsweep.common.SpellingSuggester;
import depthsweep.common.UserException;
import depthsweep.common.Version;
import depthsweep.server.http.Transport;
import java.io.Console;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.PrintStream;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** The entry point: dispatches to a command and maps its outcome to an exit status. */
public final class Main {
    private static final Duration SHUTDOWN_TIMEOUT = Duration.ofSeconds(30);
    private static final String OVERVIEW = """
            depthsweep measures how an LLM server slows down as its context fills.

              depthsweep demo                      sweep a generated model; needs no setup
              depthsweep [run] [options]           measure a server; the options are below
              depthsweep resume DIR                continue an incomplete sweep
              depthsweep report DIR [--format F]   regenerate any output from the stored samples
              depthsweep compare INPUT...          compare sweeps and other tools' results
              depthsweep --version

            Every command accepts --help.

            """;
    private static final List<Command> COMMANDS = List.of(
            new Command(RunCommand.PARSER, RunCommand::run),
            new Command(StoredSweepCommands.RESUME_PARSER, StoredSweepCommands::resumeSweep),
            new Command(StoredSweepCommands.REPORT_PARSER, StoredSweepCommands::reportSweep),
            new Command(CompareCommand.PARSER, CompareCommand::run),
            new Command(DemoCommand.PARSER, DemoCommand::run));

    private interface Action {
        ExitStatus run(List<String> arguments, Invocation invocation) throws InterruptedException;
    }

    private record Command(OptionParser parser, Action action) {}

    private Main() {}

    @SuppressWarnings("SystemConsoleNull") // On JDK 25, System.console() is null without a terminal.
    public static void main(String[] arguments) {
        Console console = System.console();
        // Redirected results are always UTF-8; a console uses its own charset.
        Charset charset = console == null ? UTF_8 : console.charset();
        var out = new PrintStream(new FileOutputStream(FileDescriptor.out), false, charset);
        boolean terminal = console != null || Boolean.getBoolean("depthsweep.terminal");
        var invocation =
                new Invocation(System.in, out, System.err, System.getenv(), Path.of(""), terminal, Transport.SYSTEM);
        var finished = new CountDownLatch(1);
        Thread mainThread = Thread.currentThread();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> awaitShutdown(mainThread, finished)));
        int status;
        try {
            status = run(List.of(arguments), invocation);
        } finally {
            finished.countDown();
        }
        // After Ctrl-C the JVM is already shutting down, and exits with the signal's status.
        System.exit(status);
    }

    /** On Ctrl-C, waits for a running sweep to stop its server and print its partial results. */
    private static void awaitShutdown(Thread mainThread, CountDownLatch finished) {
        if (SweepExecution.isAnyActive()) {
            mainThread.interrupt();
            try {
                boolean _ = finished.await(SHUTDOWN_TIMEOUT.toSeconds(), TimeUnit.SECONDS);
            } catch (InterruptedException _) {
                Thread.currentThread().interrupt();
            }
        }
    }

    public static int run(List<String> arguments, Invocation invocation) {
        try {
            // Java would resolve relative paths against a different directory, with "?" for each undecodable byte.
            if (System.getProperty("user.dir").contains("\uFFFD")) {
                throw new UserException("The working directory's path cannot be decoded with the locale's encoding ("
                        + System.getProperty("native.encoding") + "). Set LC_ALL=C.UTF-8, or change directory.");
            }
            ExitStatus status = dispatch(arguments.isEmpty() ? List.of("run") : arguments, invocation);
            if (invocation.out().checkError()) {
                invocation.printMessage("depthsweep: Cannot write to standard output. Check its redirection.");
                return Math.max(status.code, ExitStatus.PARTIAL.code);
            }
            return status.code;
        } catch (UserException e) {
            invocation.printMessage("depthsweep: " + e.getMessage());
            return ExitStatus.NOT_STARTED.code;
        } catch (InterruptedException _) {
            return ExitStatus.INTERRUPTED.code;
        }
    }

    private static ExitStatus dispatch(List<String> arguments, Invocation invocation) throws InterruptedException {
        List<String> names =
                COMMANDS.stream().map(command -> command.parser.commandName).toList();
        String name = arguments.getFirst();
        List<String> tail = arguments.subList(1, arguments.size());
        if (names.contains(name)) {
            Command command = COMMANDS.get(names.indexOf(name));
            return OptionParser.isHelpRequested(tail)
                    ? invocation.printResult(command.parser().formatHelp())
                    : command.action().run(tail, invocation);
        }
        if (name.matches("help|--help|-h")) {
            return !tail.isEmpty() && names.contains(tail.getFirst())
                    ? dispatch(List.of(tail.getFirst(), "--help"), invocation)
                    : invocation.printResult(OVERVIEW + RunCommand.PARSER.formatHelp());
        }
        if (name.equals("--version")) {
            return invocation.printResult("depthsweep " + Version.CURRENT + "\n");
        }
        if (name.matches("[A-Za-z]+")) {
            String suggestion = SpellingSuggester.formatSuggestion(name, names);
            throw new UserException("Unknown command '" + name + "'." + suggestion + " See depthsweep --help.");
        }
        return dispatch(Stream.concat(Stream.of("run"), arguments.stream()).toList(), invocation);
    }
}
