package depthsweep.benchmark;

import static java.util.Objects.requireNonNull;

import depthsweep.common.NumberFormats;
import depthsweep.metrics.ResultCell;
import depthsweep.series.Metric;
import depthsweep.testing.MockServer;
import depthsweep.testing.MockServerConfig;
import java.io.IOException;
import java.util.Comparator;
import java.util.List;

/**
 * Measures the error of pp and tg against a mock server that reports no timings, so that the client's timings are used.
 */
final class AccuracyBenchmark {
    private AccuracyBenchmark() {}

    static void run() throws IOException, InterruptedException {
        Benchmark.printHeader(
                "expected tg (t/s per stream)",
                "tokens",
                "streams",
                "max tg error",
                "max pp error",
                "mock server timing error");
        for (int streams : List.of(1, 32)) {
            for (int tg :
                    streams == 1 ? List.of(50, 500, 2000, 5000, 10_000, 20_000) : List.of(50, 250, 500, 2000, 5000)) {
                for (int tokens : tg < 2000 ? List.of(32) : List.of(32, 512)) {
                    measureCase(tg, tokens, streams);
                }
            }
        }
    }

    private static void measureCase(int tg, int tokens, int streams) throws IOException, InterruptedException {
        var config = new MockServerConfig();
        config.tg = tg;
        config.overheadMs = 20;
        String name = tg + "-" + tokens + "-" + streams;
        double timeRatio;
        try (var server = new MockServer(config)) {
            TimedRun.runDepthsweep(
                    name,
                    "--base-url " + server.getUrl() + " --depth 0 2K --tg " + tokens + " --concurrency " + streams
                            + " --out " + name);
            timeRatio = server.getAchievedSpeedFraction();
        }
        List<ResultCell> cells = Benchmark.readVariant(name).getCells();
        Benchmark.printRow(
                tg,
                tokens,
                streams,
                formatMaxError(cells, Metric.TG_PER_REQUEST, config.tg),
                formatMaxError(cells, Metric.PP_PER_REQUEST, config.pp),
                NumberFormats.formatFixed(100 * (timeRatio - 1), 2) + "%");
    }

    private static String formatMaxError(List<ResultCell> cells, Metric metric, double expected) {
        return cells.stream()
                .filter(cell -> cell.metrics().containsKey(metric))
                .map(cell -> requireNonNull(cell.metrics().get(metric)).mean() / expected - 1)
                .max(Comparator.comparingDouble(Math::abs))
                .map(error -> NumberFormats.formatFixed(100 * error, 2) + "%")
                .orElse("not reported");
    }
}
