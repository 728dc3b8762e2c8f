package depthsweep.benchmark;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import depthsweep.common.NumberFormats;
import depthsweep.demo.CondaProgram;
import depthsweep.demo.TinyModel;
import depthsweep.launch.LaunchRequest;
import depthsweep.launch.Launcher;
import depthsweep.launch.ServerProcess;
import depthsweep.plan.KvTypes;
import depthsweep.plan.ServerTarget;
import depthsweep.plan.parse.OptionKey;
import depthsweep.plan.parse.OptionSet;
import depthsweep.plan.parse.OptionValue;
import depthsweep.plan.parse.PlanBuilder;
import depthsweep.series.Metric;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;

/** Times sweeps of llama-server against one cold prefill and against peer tools on the same server. */
final class LlamaServerBenchmark {
    private static final Path MODEL = Benchmark.WORK_DIRECTORY.resolve("one-head.gguf");
    private static final Path SLOTS = Benchmark.WORK_DIRECTORY.resolve("slots");

    private LlamaServerBenchmark() {}

    private static ServerProcess startServer(int context) throws InterruptedException {
        new TinyModel(TinyModel.Layout.DENSE, 1, 1, 64).write(MODEL);
        String program = CondaProgram.LLAMA_SERVER
                .locate(System.getenv(), System.err::println)
                .toString();
        var target = new ServerTarget.Launched(
                List.of(program, "-m", MODEL.toString()), Map.of(), new KvTypes("f16", "f16"));
        return Launcher.start(
                new LaunchRequest(
                        target,
                        context,
                        context,
                        1,
                        Benchmark.WORK_DIRECTORY.resolve("server.log"),
                        UnaryOperator.identity(),
                        SLOTS),
                System.err::println,
                _ -> {});
    }

    /**
     * Each peer is NAME=COMMAND, a shell command in which {url}, {model}, {pp} and {depths} or {depths,} are
     * substituted.
     */
    static void runDepthSweep(String depthRange, String pp, List<String> peers)
            throws IOException, InterruptedException {
        var optionSet = new OptionSet();
        optionSet.set(OptionKey.DEPTH, new OptionValue(List.of(depthRange), "DEPTHS", Benchmark.WORK_DIRECTORY));
        List<String> depths = PlanBuilder.build(optionSet, null).settings().grid().depths().stream()
                .map(depth -> Integer.toString(depth.tokens()))
                .toList();
        // Peers get 5% extra context, because their prompt sizes are approximate.
        try (ServerProcess server = startServer(Integer.parseInt(depths.getLast()) * (peers.isEmpty() ? 100 : 105) / 100
                + Integer.parseInt(pp)
                + 1024)) {
            String commonOptions = "--base-url " + server.getBaseUrl() + " --runs 1 --pp " + pp;
            TimedRun.printHeader();
            TimedRun sweepRun = TimedRun.runDepthsweep("ours", commonOptions + " --out ours --depth " + depthRange);
            sweepRun.printRow("depthsweep, " + depths.size() + " depths");
            Map<String, Double> referenceSeconds = new LinkedHashMap<>();
            referenceSeconds.put(
                    "the server's busy time",
                    Benchmark.readVariant("ours").getSamples().stream()
                                    .mapToDouble(sample -> requireNonNull(
                                                    sample.timing().serverPrefillMs())
                                            + requireNonNullElse(sample.timing().serverDecodeMs(), 0.0))
                                    .sum()
                            / 1e3);
            referenceSeconds.put("one cold prefill", measureColdPrefillSeconds(commonOptions, depths.getLast()));
            for (String peer : peers) {
                String[] nameAndCommand = peer.split("=", 2);
                String line = nameAndCommand[1]
                        .replace("{url}", server.getBaseUrl())
                        .replace("{model}", MODEL.toString())
                        .replace("{pp}", pp)
                        .replace("{depths}", String.join(" ", depths))
                        .replace("{depths,}", String.join(",", depths));
                TimedRun peerRun = TimedRun.of(nameAndCommand[0], List.of("sh", "-c", line));
                peerRun.printRow(nameAndCommand[0]);
                referenceSeconds.put(nameAndCommand[0], peerRun.seconds());
            }
            printRatios(sweepRun, referenceSeconds);
            for (String peer : peers) {
                printAgreement(peer.split("=", 2)[0]);
            }
        }
    }

    /** The gate's output has the geometric mean of each ratio over the shared depths. */
    private static void printAgreement(String peer) throws IOException, InterruptedException {
        TimedRun.runDepthsweep(
                "gate",
                "compare " + peer + "=" + peer + ".out depthsweep=ours --fail-below 0.01 --out against-" + peer);
        System.out.println("\n" + Files.readString(Benchmark.WORK_DIRECTORY.resolve("gate.err")));
    }

    static void runSnapshots() throws IOException, InterruptedException {
        TimedRun.printHeader();
        String sweep = " --depth 0 64K 128K --snapshots " + SLOTS;
        try (ServerProcess server = startServer(134_144)) {
            TimedRun.runDepthsweep("saving", "--base-url " + server.getBaseUrl() + sweep + " --out saving")
                    .printRow("filling and saving");
        }
        try (ServerProcess server = startServer(134_144)) {
            TimedRun restoringRun = TimedRun.runDepthsweep(
                    "restoring", "--base-url " + server.getBaseUrl() + sweep + " --out restoring");
            restoringRun.printRow("restoring, on a restarted server");
            printRatios(
                    restoringRun,
                    Map.of(
                            "one cold prefill",
                            measureColdPrefillSeconds("--base-url " + server.getBaseUrl() + " --runs 1", "128K")));
        }
    }

    /** Uses the server's reported time, which excludes depthsweep's overhead. */
    private static double measureColdPrefillSeconds(String commonOptions, String depth)
            throws IOException, InterruptedException {
        TimedRun.runDepthsweep("cold", commonOptions + " --out cold --no-cache --depth " + depth);
        return requireNonNull(Benchmark.readVariant("cold")
                                .getCells()
                                .getFirst()
                                .metrics()
                                .get(Metric.EST_PPT))
                        .mean()
                / 1e3;
    }

    private static void printRatios(TimedRun sweepRun, Map<String, Double> referenceSeconds) {
        Benchmark.printHeader("reference", "seconds", "depthsweep / reference", "reference / depthsweep");
        referenceSeconds.forEach((name, seconds) -> Benchmark.printRow(
                name,
                NumberFormats.formatFixed(seconds, 1),
                NumberFormats.formatFixed(sweepRun.seconds() / seconds, 3),
                NumberFormats.formatFixed(seconds / sweepRun.seconds(), 1)));
    }
}
