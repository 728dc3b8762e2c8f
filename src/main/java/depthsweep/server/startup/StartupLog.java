package depthsweep.server.startup;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.BiConsumer;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The values that {@link Rule}s have extracted from a server's log. Only rules write the fields. Other threads may read
 * the volatile fields and call the methods.
 */
public final class StartupLog {
    public record Rule(Pattern pattern, BiConsumer<StartupLog, MatchResult> action) {
        public Rule(String regex, BiConsumer<StartupLog, MatchResult> action) {
            this(Pattern.compile(regex), action);
        }

        /** Passes the first group of {@code regex} to {@code action}. */
        public static Rule ofText(String regex, BiConsumer<StartupLog, String> action) {
            return new Rule(regex, (log, match) -> action.accept(log, match.group(1)));
        }

        /** Passes the integer that follows {@code prefixRegex} to {@code action}. */
        public static Rule ofInt(String prefixRegex, BiConsumer<StartupLog, Integer> action) {
            return ofText(prefixRegex + "(\\d{1,9})\\b", (log, digits) -> action.accept(log, Integer.valueOf(digits)));
        }
    }

    /** The buffers of one model's context. */
    public static final class Buffers {
        public final Set<String> kvTypes = new LinkedHashSet<>();
        public final Map<String, Double> computeMibByDevice = new HashMap<>();
        public double kvMib;
        public int contextSize;
        /** False for trial contexts, which log the same lines but allocate nothing. */
        public boolean allocated;
    }

    public record Offload(int gpuLayerCount, int layerCount) {
        public boolean isPartial() {
            return gpuLayerCount < layerCount;
        }
    }

    private final List<Rule> rules = new ArrayList<>();

    /** Those of the measured model, as opposed to a draft model. */
    public Buffers main = new Buffers();

    public Buffers current = main;
    /** Used if {@link #main} has no types. */
    public @Nullable String reportedKvType;

    public String kvTypeSuffix = "";
    /** Warnings about KV types that the server overrode, by the part of the cache. */
    public final Map<String, String> kvSubstitutions = new ConcurrentSkipListMap<>();

    public boolean childStarted;
    /** Of the first model in the log, which is printed long before the model is loaded. */
    public volatile @Nullable Integer firstTrainedContext;
    /** Set if the requested context size exceeds the model's. */
    public volatile @Nullable Integer maxModelContext;
    /** Set if the requested context size exceeds the memory. */
    public volatile @Nullable Integer maxFittingContext;

    public volatile @Nullable Double deficitMib;
    public volatile @Nullable Offload offload;
    public volatile @Nullable String rejectedArgument;
    public volatile boolean placesLayers;
    public volatile boolean lacksSystemMemory;
    public volatile boolean portInUse;
    public volatile boolean complete;

    public StartupLog(List<LaunchProfile> profiles) {
        String rejection = "(?:(?:invalid|unknown) argument|unrecognized arguments): (\\S+)";
        rules.add(Rule.ofText(rejection, (log, argument) -> log.rejectedArgument = argument));
        rules.add(new Rule("(?i)couldn't bind|address already in use", (log, _) -> log.portInUse = true));
        profiles.forEach(profile -> rules.addAll(profile.getLogRules()));
    }

    public synchronized void parseLine(String line) {
        for (Rule rule : rules) {
            Matcher match = rule.pattern().matcher(line);
            if (match.find()) {
                rule.action().accept(this, match);
            }
        }
    }

    /** Whether a child process was logged since the last call. */
    public synchronized boolean pollChildStarted() {
        boolean started = childStarted;
        childStarted = false;
        return started;
    }

    /** One type name or K/V, with a suffix if some layers differ. */
    public synchronized @Nullable String getActualKvType() {
        return main.kvTypes.isEmpty() ? reportedKvType : String.join(" + ", main.kvTypes) + kvTypeSuffix;
    }

    public synchronized @Nullable Double getKvMib() {
        return main.kvMib > 0 ? main.kvMib : null;
    }

    public synchronized @Nullable Double getComputeMib() {
        return main.computeMibByDevice.values().stream().reduce(Double::sum).orElse(null);
    }

    /** Summed over all slots; 0 if unknown. */
    public synchronized int getTotalContext() {
        return main.contextSize;
    }

    /** Without a deficit, placing layers only distributes them over several GPUs. */
    public synchronized boolean movesLayersOffGpu() {
        return placesLayers && (deficitMib != null || (offload != null && offload.isPartial()));
    }
}
