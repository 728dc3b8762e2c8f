package depthsweep.testing;

import depthsweep.samplelog.entry.Fault;
import depthsweep.samplelog.entry.OutputStats;
import depthsweep.samplelog.entry.Sample;
import depthsweep.samplelog.entry.SessionInfo;
import depthsweep.samplelog.entry.SweepHeader;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** Generates sample log lines with random timing, counts, faults, concurrency, retries and missing fields. */
public final class RandomSweep {
    private static final List<ObjectNode> TEMPLATE = StoredSweeps.readLines(
            StoredSweeps.getDirectory(SweepHeader.CURRENT_FORMAT).resolve("every-field"));

    private final Random random;

    /** The probability of each irregularity. It varies between sweeps, so that some have almost none. */
    private final double faultProbability;

    private final List<ObjectNode> lines = new ArrayList<>();

    private RandomSweep(long seed) {
        random = new Random(seed * 0x9E3779B97F4A7C15L);
        faultProbability = pick(0.0, 0.01, 0.05, 0.3);
    }

    public static List<ObjectNode> generate(long seed) {
        return new RandomSweep(seed).generateLines();
    }

    private List<ObjectNode> generateLines() {
        ObjectNode header = copyTemplate("sweep");
        lines.add(header);
        ArrayNode variants = header.withArray("/plan/variants");
        for (int count = random.nextInt(1, 4); variants.size() > count; ) {
            variants.remove(variants.size() - 1);
        }
        int depthStep = pick(1, 1024, 65_536);
        for (JsonNode variant : variants) {
            String name = variant.path("name").asString();
            add(
                    copyTemplate("connection").putPOJO("cacheCheck", pick(SessionInfo.CacheVerificationMode.values())),
                    name);
            for (int clientCount : pick(List.of(1), List.of(1), List.of(3), List.of(1, 2))) {
                addDepthSweep(name, clientCount, depthStep);
            }
            add(copyTemplate("quality"), name);
            add(copyTemplate("ending").put("outcome", pick("COMPLETE", "CONTEXT_FULL", "FAILED")), name);
        }
        return lines;
    }

    private void addDepthSweep(String variant, int clientCount, int depthStep) {
        double stepMicros = Math.pow(10, random.nextDouble(1, 6));
        int depthCount = random.nextInt(8);
        for (int depth = 0; depth < depthCount * depthStep; depth += depthStep) {
            int runCount = random.nextInt(1, 4);
            for (int run = 0; run < runCount; run++) {
                for (int attempt = 0; attempt == 0 || random.nextInt(4) == 0; attempt++) {
                    List<Sample.Role> roles = random.nextInt(4) == 0
                            ? List.of(pick(Sample.Role.values()), Sample.Role.PROBE)
                            : depth > 0 && run == 0
                                    ? List.of(Sample.Role.FILL, Sample.Role.PROBE)
                                    : List.of(Sample.Role.PROBE);
                    for (Sample.Role role : roles) {
                        for (int client = 0; client < clientCount; client++) {
                            ObjectNode sample = copyTemplate("sample")
                                    .putPOJO("role", role)
                                    .put("run", run)
                                    .put("attempt", attempt)
                                    .put("client", client);
                            sample.withObject("/spot").put("depth", depth).put("concurrency", clientCount);
                            boolean isFill = role == Sample.Role.FILL;
                            int prompt = isFill ? depth : depth + 512;
                            randomizeCounts(sample, prompt, Math.min(prompt, isFill ? depthStep : 512));
                            randomizeTiming(sample, isFill ? 1 : pick(8, 8, 32, 2, 1, 0), stepMicros);
                            add(sample, variant);
                        }
                    }
                }
            }
        }
    }

    private void randomizeCounts(ObjectNode sample, int prompt, int processed) {
        sample.withObject("/counts")
                .put("prompt", isIrregular() ? random.nextInt(2 * prompt + 1) : prompt)
                .put("cached", prompt - processed)
                .put("processed", isIrregular() ? random.nextInt(-5, 3 * prompt + 1) : processed)
                .put("drafted", pick(0, 0, 4));
        sample.withObject("/output")
                .putPOJO("shape", isIrregular() ? pick(OutputStats.OutputClass.values()) : "NORMAL");
        ArrayNode faults = sample.putArray("faults");
        while (isIrregular()) {
            faults.addPOJO(pick(Fault.values()));
        }
    }

    private void randomizeTiming(ObjectNode sample, int chunkCount, double stepMicros) {
        ObjectNode timing = sample.withObject("/timing");
        ArrayNode arrivals = timing.putArray("chunkMicros");
        ArrayNode tokens = timing.putArray("chunkTokens");
        long firstMicros = Math.round(stepMicros * random.nextDouble(10, 30));
        long micros = firstMicros;
        boolean isBuffered = isIrregular();
        int tokenCount = 0;
        for (int chunk = 0; chunk < chunkCount; chunk++) {
            int chunkTokens = isIrregular() ? random.nextInt(20) : 1;
            double factor = isIrregular() ? pick(0.0, 0.01, 3.0, 100.0) : random.nextDouble(0.98, 1.02);
            micros += chunk == 0 ? 0 : isBuffered ? 30 : Math.round(stepMicros * chunkTokens * factor);
            arrivals.add(micros);
            tokens.add(chunkTokens);
            tokenCount += chunkTokens;
        }
        sample.withObject("/counts").put("generated", isIrregular() ? random.nextInt(40) : tokenCount);
        timing.put("sentUnixMicros", 1_799_000_000_000_000L + Math.round(stepMicros * random.nextDouble(20)))
                .put("firstResponseMicros", firstMicros / pick(1, 1, 50))
                .put("endMicros", micros + 100)
                .put("serverPrefillMs", distort(firstMicros * 0.5e-3))
                .put("serverDecodeMs", distort(stepMicros * Math.max(0, tokenCount - 1) / 1e3));
        timing.putObject("overhead")
                .put("ms", distort(stepMicros / 500))
                .put("spreadMs", distort(stepMicros / 1e5))
                .put("tokens", isIrregular() ? random.nextInt(600) : 0)
                .put("passMs", distort(stepMicros / 1e3));
        timing.remove(pick(
                List.of("overhead"), List.of("overhead"), List.of("serverPrefillMs", "serverDecodeMs"), List.of()));
    }

    private double distort(double value) {
        return isIrregular() ? value * pick(0.0, 0.001, 0.5, 1.5, 4.0, 1000.0) : value;
    }

    private void add(ObjectNode line, String variant) {
        if (isIrregular()) {
            removeFields(line);
        }
        lines.add(line.put("variant", variant));
    }

    private void removeFields(JsonNode json) {
        if (json instanceof ObjectNode object) {
            object.removeIf(_ -> random.nextInt(20) == 0);
        }
        json.forEach(this::removeFields);
    }

    private static ObjectNode copyTemplate(String type) {
        return TEMPLATE.stream()
                .filter(line -> line.path("type").asString().equals(type))
                .findFirst()
                .orElseThrow()
                .deepCopy();
    }

    private boolean isIrregular() {
        return random.nextDouble() < faultProbability;
    }

    @SafeVarargs
    private <T> T pick(T... choices) {
        return choices[random.nextInt(choices.length)];
    }
}
