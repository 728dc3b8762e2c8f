package depthsweep.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import depthsweep.app.Invocation;
import depthsweep.cli.Main;
import depthsweep.metrics.ResultCell;
import depthsweep.metrics.SweepResult;
import depthsweep.metrics.VariantResult;
import depthsweep.samplelog.SampleLog;
import depthsweep.samplelog.entry.Fault;
import depthsweep.samplelog.entry.Sample;
import depthsweep.series.Metric;
import depthsweep.server.http.Transport;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Runs depthsweep in its own working directory. */
public final class CliRunner {
    public record CliResult(int status, String out, String err) {
        /** The failure message includes stdout and stderr. */
        public CliResult assertExitStatus(int expected) {
            assertThat(status).as("status, after:%n%s%n%s", err, out).isEqualTo(expected);
            assertThat(err).doesNotContain("\tat ");
            return this;
        }
    }

    public final Path directory;
    public final Map<String, String> environment = new HashMap<>();
    public String input = "";
    /** The arguments that {@link #start} puts before the Java command. */
    public List<String> commandPrefix = List.of();

    private Transport transport = Transport.SYSTEM;

    public CliRunner(Path directory) {
        this.directory = directory;
        environment.put("XDG_CACHE_HOME", directory.resolve("cache").toString());
    }

    /** Sends the requests of every later {@link #run} to a new simulated server, whatever their URL. */
    public SimulatedServer simulateServer(MockServerConfig config) {
        var server = new SimulatedServer(config);
        transport = server;
        return server;
    }

    /**
     * Runs in this process. {@code commandLine} is split at spaces; each of {@code extraArguments} is one argument or a
     * list of arguments.
     */
    public CliResult run(String commandLine, Object... extraArguments) {
        var out = new ByteArrayOutputStream();
        var err = new ByteArrayOutputStream();
        int status = Main.run(
                buildArguments(commandLine, extraArguments),
                new Invocation(
                        new ByteArrayInputStream(input.getBytes(UTF_8)),
                        new PrintStream(out, true, UTF_8),
                        new PrintStream(err, true, UTF_8),
                        environment,
                        directory,
                        false,
                        transport));
        return new CliResult(status, out.toString(UTF_8), err.toString(UTF_8));
    }

    /** Starts a child process, with its output redirected to the files {@code stdout} and {@code stderr}. */
    public Process start(String commandLine, Object... extraArguments) throws IOException {
        List<String> command = new ArrayList<>(commandPrefix);
        command.addAll(JavaCommand.of(Main.class));
        command.addAll(buildArguments(commandLine, extraArguments));
        var builder = new ProcessBuilder(command)
                .directory(directory.toFile())
                .redirectOutput(directory.resolve("stdout").toFile())
                .redirectError(directory.resolve("stderr").toFile());
        builder.environment().putAll(environment);
        return builder.start();
    }

    public CliResult await(Process process) throws IOException, InterruptedException {
        int status = process.waitFor();
        return new CliResult(
                status, Files.readString(directory.resolve("stdout")), Files.readString(directory.resolve("stderr")));
    }

    private static List<String> buildArguments(String commandLine, Object... extraArguments) {
        return Stream.concat(
                        Stream.of(commandLine.split(" ")),
                        Stream.of(extraArguments)
                                .flatMap(argument ->
                                        argument instanceof List<?> list ? list.stream() : Stream.of(argument))
                                .map(Object::toString))
                .toList();
    }

    public SweepResult readSweep(String outputDirectory) {
        return SampleLog.read(directory.resolve(outputDirectory), _ -> {});
    }

    /** Omits the attempts that a fault invalidated. */
    public static List<Sample> getValidProbes(VariantResult variant) {
        return variant.getSamples().stream()
                .filter(sample -> sample.role() == Sample.Role.PROBE)
                .filter(sample -> sample.faults().stream().noneMatch(Fault::invalidatesSample))
                .toList();
    }

    public static double getMean(ResultCell cell, Metric metric) {
        assertThat(cell.metrics()).as("the figures at %s", cell.testCase()).containsKey(metric);
        return requireNonNull(cell.metrics().get(metric)).mean();
    }
}
