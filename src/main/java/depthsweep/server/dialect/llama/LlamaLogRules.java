package depthsweep.server.dialect.llama;

import static java.util.Objects.requireNonNullElse;

import depthsweep.plan.KvTypes;
import depthsweep.server.startup.StartupLog;
import depthsweep.server.startup.StartupLog.Rule;
import java.util.List;
import java.util.regex.MatchResult;

/** The startup log of llama.cpp and its TurboQuant fork. */
final class LlamaLogRules {
    private static final String MIB = "\\s*(\\d+(?:\\.\\d+)?) MiB";
    private static final String DEFICIT = "need to (?:reduce device memory by|use)" + MIB;
    private static final String RAISED_K = "The server raised K to q8_0 because many query heads share each KV head"
            + " (auto-asymmetric); TURBO_AUTO_ASYMMETRIC=0 disables that.";
    private static final String LAYER_ADAPTIVE =
            "TURBO_LAYER_ADAPTIVE is set, which keeps some layers of a turbo cache at q8_0.";

    static final List<Rule> ALL = List.of(
            new Rule("constructing llama_context", (log, _) -> startContext(log)),
            Rule.ofText("KV buffer size =" + MIB, (log, mib) -> log.current.allocated |= Double.parseDouble(mib) > 0),
            new Rule("size\\s+=" + MIB + ".*K \\((\\w+)\\):.*?V(?: \\((\\w+)\\)|:)", LlamaLogRules::addCache),
            new Rule("(\\S+) compute buffer size =" + MIB, LlamaLogRules::addComputeBuffer),
            Rule.ofInt("llama_context: n_ctx\\s+= ", (log, size) -> log.current.contextSize = size),
            Rule.ofInt(
                    "n_ctx_train\\s+= ",
                    (log, size) -> log.firstTrainedContext = requireNonNullElse(log.firstTrainedContext, size)),
            Rule.ofInt("exceeds the training context of the model \\(", (log, size) -> log.maxModelContext = size),
            Rule.ofText(DEFICIT, (log, mib) -> log.deficitMib = Double.valueOf(mib)),
            new Rule("filling dense(?:-only)? layers", (log, _) -> log.placesLayers = true),
            new Rule("unable to fit model into system memory", (log, _) -> log.lacksSystemMemory = true),
            new Rule("offloaded (\\d{1,9})/(\\d{1,9}) layers to GPU", LlamaLogRules::setOffload),
            new Rule("server is listening|listening on http|all slots are idle", (log, _) -> log.complete = true),
            new Rule("auto-asymmetric", (log, _) -> log.kvSubstitutions.put("K", RAISED_K)),
            new Rule("Boundary V auto-enabled", (log, _) -> setBoundaryV(log, "q8_0")),
            Rule.ofText("(?:Boundary V|V-only LA) mode \\d: \\S+ V=(\\w+)", LlamaLogRules::setBoundaryV),
            new Rule(
                    "layer-adaptive mode [12] enabled", (log, _) -> log.kvSubstitutions.put("layers", LAYER_ADAPTIVE)));

    private LlamaLogRules() {}

    /** A context created after the allocated one belongs to a draft model. */
    private static void startContext(StartupLog log) {
        log.current = new StartupLog.Buffers();
        log.main = log.main.allocated ? log.main : log.current;
    }

    private static void addCache(StartupLog log, MatchResult match) {
        log.current.kvMib += Double.parseDouble(match.group(1));
        log.current.kvTypes.add(
                new KvTypes(match.group(2), requireNonNullElse(match.group(3), match.group(2))).toString());
    }

    private static void addComputeBuffer(StartupLog log, MatchResult match) {
        log.current.computeMibByDevice.put(match.group(1), Double.valueOf(match.group(2)));
    }

    private static void setOffload(StartupLog log, MatchResult match) {
        log.offload = new StartupLog.Offload(Integer.parseInt(match.group(1)), Integer.parseInt(match.group(2)));
    }

    private static void setBoundaryV(StartupLog log, String type) {
        log.kvTypeSuffix = " (some V " + type + ")";
        String substitution = "The server keeps V at " + type + " in its outermost layers (Boundary V)";
        log.kvSubstitutions.put("V", substitution + "; TURBO_LAYER_ADAPTIVE=0 disables that.");
    }
}
