package depthsweep.benchmark;

import static java.util.Objects.requireNonNull;

import depthsweep.common.NumberFormats;
import depthsweep.metrics.SweepResult;
import depthsweep.metrics.VariantResult;
import depthsweep.plan.Dialect;
import depthsweep.samplelog.SampleLog;
import depthsweep.samplelog.entry.Measurement;
import depthsweep.samplelog.entry.Sample;
import depthsweep.samplelog.entry.SampleId;
import depthsweep.samplelog.entry.TestCase;
import depthsweep.samplelog.entry.TokenCounts;
import depthsweep.samplelog.entry.Validation;
import depthsweep.testing.MockServer;
import depthsweep.testing.MockServerConfig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/** Times every command on a typical input and on a very large one. */
final class CommandBenchmark {
    private CommandBenchmark() {}

    static void run() throws IOException, InterruptedException {
        TimedRun.printHeader();
        TimedRun.runDepthsweep("help", "--help").printRow("--help");
        measureMockSweep(Dialect.LLAMA_SERVER, 2, "0-252K+4K", "typical", "run, 64 depths to 252K, token ids");
        measureMockSweep(Dialect.LLAMA_SERVER, 2, "0-1024K+16K", "million", "run, 65 depths to 1M, token ids");
        measureMockSweep(
                Dialect.OPENAI_CHAT, 90, "0-252K+4K --runs 1", "text", "run, 64 depths to 252K, chat text, 1 run");
        measureMockSweep(
                Dialect.OPENAI_CHAT,
                350,
                "0-1024K+64K --runs 1",
                "million-text",
                "run, 17 depths to 1M, chat text, 1 run");
        TimedRun.runDepthsweep("report", "report typical").printRow("report, 64 depths");
        TimedRun.runDepthsweep("resume", "resume typical").printRow("resume, complete sweep");
        writeEnlargedSweep("typical", "large", 100_000);
        for (String format : List.of("md", "json", "csv", "requests", "summary")) {
            TimedRun.runDepthsweep("report-" + format, "report large --format " + format)
                    .printRow("report --format " + format + ", 100,000 samples");
        }
        for (String table : List.of("turbo3.md", "turbo2.md")) {
            Files.copy(Path.of("sweeps", "published", table), Benchmark.WORK_DIRECTORY.resolve(table));
        }
        TimedRun.runDepthsweep("compare", "compare turbo3.md turbo2.md").printRow("compare, the two published tables");
        Files.writeString(Benchmark.WORK_DIRECTORY.resolve("twelve.md"), generateTables(12, 640));
        TimedRun.runDepthsweep("compare-large", "compare twelve.md").printRow("compare, 12 series of 640 depths");
        System.out.println("\nFirst generation request after "
                + NumberFormats.formatFixed(measureSecondsToFirstRequest(), 2) + " s.");
    }

    /** {@code overheadMs} must exceed the time that the mock server takes to tokenize a prompt. */
    private static void measureMockSweep(Dialect dialect, int overheadMs, String depths, String name, String label)
            throws IOException, InterruptedException {
        var config = new MockServerConfig();
        config.dialect = dialect;
        config.overheadMs = overheadMs;
        config.pp = 100_000;
        config.tg = 2000;
        try (var server = new MockServer(config)) {
            server.disableRecording();
            TimedRun.runDepthsweep(name, "--base-url " + server.getUrl() + " --depth " + depths + " --out " + name)
                    .printRow(label);
        }
    }

    /** Repeats a sweep's probes as additional runs at 640 depths. */
    private static void writeEnlargedSweep(String sourceName, String targetName, int sampleCount) {
        SweepResult sweep = SampleLog.read(Benchmark.WORK_DIRECTORY.resolve(sourceName), System.err::println);
        VariantResult variant = sweep.getVariants().getFirst();
        List<Sample> probes = variant.getSamples().stream()
                .filter(sample -> sample.role() == Sample.Role.PROBE)
                .toList();
        try (SampleLog sampleLog = SampleLog.create(
                Benchmark.WORK_DIRECTORY.resolve(targetName), sweep.getHeader(), UnaryOperator.identity())) {
            sampleLog.append(requireNonNull(variant.getSession()));
            sampleLog.append(IntStream.range(0, sampleCount)
                    .mapToObj(i -> {
                        Sample probe = probes.get(i % probes.size());
                        int depth = i % 640 * 4096;
                        var counts = new TokenCounts(depth + 2048, depth, 2048, 32, null, null);
                        var testCase = new TestCase(depth, 2048, 32, 1);
                        return new Sample(
                                new SampleId(probe.variant(), 0, 0, probe.role(), testCase, i / 640, 0, 0),
                                new Measurement(counts, probe.timing(), probe.output(), null),
                                new Validation(probe.faults(), null));
                    })
                    .toList());
            sampleLog.append(requireNonNull(variant.getEnd()));
        }
    }

    private static String generateTables(int seriesCount, int depthCount) {
        var noise = new Random(1);
        var text = new StringBuilder();
        for (int seriesIndex = 1; seriesIndex <= seriesCount; seriesIndex++) {
            text.append(
                    "\n## type" + seriesIndex
                            + "\n\n| model | test | t/s | peak t/s | ttfr (ms) | est_ppt (ms) | e2e_ttft (ms) |\n|---|---|---|---|---|---|---|\n");
            for (int depth = 0; depth < depthCount * 4096; depth += 4096) {
                double slowdown = (1 + depth * seriesIndex / 1e6) * (1 + 0.01 * noise.nextGaussian());
                text.append(String.format(Locale.ROOT, """
                        | m | pp2048 @ d%d | %.2f ± 1.00 | | %4$.2f ± 1.00 | %4$.2f ± 1.00 | %4$.2f ± 1.00 |
                        | m | tg32 @ d%1$d | %3$.2f ± 0.01 | %3$.2f ± 0.01 | | | |
                        """, depth, 2048 / slowdown, 100 / slowdown, 1000 * slowdown));
            }
        }
        return text.toString();
    }

    private static double measureSecondsToFirstRequest() throws IOException, InterruptedException {
        try (var server = new MockServer(new MockServerConfig())) {
            long start = System.nanoTime();
            Process sweep = new ProcessBuilder(
                            TimedRun.LAUNCHER, "--base-url", server.getUrl(), "--depth", "0", "--out", "first")
                    .directory(Benchmark.WORK_DIRECTORY.toFile())
                    .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                    .redirectError(ProcessBuilder.Redirect.DISCARD)
                    .start();
            while (server.getRequests().isEmpty() && sweep.isAlive()) {
                Thread.sleep(5);
            }
            double seconds = (System.nanoTime() - start) / 1e9;
            return sweep.waitFor() == 0 ? seconds : Double.NaN;
        }
    }
}
