package depthsweep.benchmark;

import depthsweep.common.NumberFormats;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** A command's resource usage, from GNU time. Its output is saved in the work directory as NAME.out and NAME.err. */
record TimedRun(int status, double seconds, double cpuSeconds, double peakMb) {
    static final String LAUNCHER = Path.of("depthsweep").toAbsolutePath().toString();

    static TimedRun runDepthsweep(String name, String arguments) throws IOException, InterruptedException {
        return of(
                name,
                Stream.concat(Stream.of(LAUNCHER), Stream.of(arguments.split(" ")))
                        .toList());
    }

    static TimedRun of(String name, List<String> command) throws IOException, InterruptedException {
        Path usageFile = Benchmark.WORK_DIRECTORY.resolve(name + ".time");
        long start = System.nanoTime();
        int status = new ProcessBuilder(Stream.concat(
                                Stream.of("/usr/bin/time", "-f", "%U %S %M", "-o", usageFile.toString()),
                                command.stream())
                        .toList())
                .directory(Benchmark.WORK_DIRECTORY.toFile())
                .redirectOutput(Benchmark.WORK_DIRECTORY.resolve(name + ".out").toFile())
                .redirectError(Benchmark.WORK_DIRECTORY.resolve(name + ".err").toFile())
                .start()
                .waitFor();
        double seconds = (System.nanoTime() - start) / 1e9;
        // Status 1 means that a metric is missing, which the accuracy benchmark provokes deliberately.
        if (status > 1) {
            throw new IllegalStateException(
                    name + " ended with status " + status + "; see " + Benchmark.WORK_DIRECTORY.resolve(name + ".err"));
        }
        double[] usageValues = Stream.of(Files.readAllLines(usageFile).getLast().split(" "))
                .mapToDouble(Double::parseDouble)
                .toArray();
        return new TimedRun(status, seconds, usageValues[0] + usageValues[1], usageValues[2] * 1024 / 1e6);
    }

    void printRow(String label) {
        Benchmark.printRow(
                label + (status == 0 ? "" : " (FAILED)"),
                NumberFormats.formatFixed(seconds, 2),
                NumberFormats.formatFixed(cpuSeconds, 2),
                NumberFormats.formatFixed(peakMb, 0));
    }

    static void printHeader() {
        Benchmark.printHeader("command", "wall (s)", "CPU (s)", "peak memory (MB)");
    }
}
