package depthsweep.benchmark;

import depthsweep.metrics.VariantResult;
import depthsweep.samplelog.SampleLog;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.io.file.PathUtils;

/** Prints the measurements of docs/benchmarks.md as markdown. Started by benchmarks/run. */
public final class Benchmark {
    static final Path WORK_DIRECTORY = Path.of("target", "benchmark").toAbsolutePath();

    private Benchmark() {}

    public static void main(String[] arguments) throws IOException, InterruptedException {
        if (Files.exists(WORK_DIRECTORY)) {
            PathUtils.deleteDirectory(WORK_DIRECTORY);
        }
        Files.createDirectories(WORK_DIRECTORY);
        List<String> argumentList = List.of(arguments);
        switch (argumentList.isEmpty() ? "" : argumentList.getFirst()) {
            case "sweep" ->
                LlamaServerBenchmark.runDepthSweep(
                        argumentList.get(1), argumentList.get(2), argumentList.subList(3, argumentList.size()));
            case "snapshots" -> LlamaServerBenchmark.runSnapshots();
            case "accuracy" -> AccuracyBenchmark.run();
            case "commands" -> CommandBenchmark.run();
            default ->
                System.err.println(
                        "Usage: benchmarks/run sweep DEPTHS PP [NAME=PEER COMMAND]... | snapshots | accuracy | commands");
        }
    }

    static void printRow(Object... cells) {
        System.out.println(Stream.of(cells).map(String::valueOf).collect(Collectors.joining(" | ", "| ", " |")));
    }

    static void printHeader(String... names) {
        System.out.println();
        printRow((Object[]) names);
        printRow(Collections.nCopies(names.length, "---").toArray());
    }

    static VariantResult readVariant(String name) {
        return SampleLog.read(WORK_DIRECTORY.resolve(name), System.err::println)
                .getVariants()
                .getFirst();
    }
}
