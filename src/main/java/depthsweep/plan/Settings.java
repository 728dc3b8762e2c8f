package depthsweep.plan;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.commons.lang3.Validate;
import org.jspecify.annotations.Nullable;

/**
 * The settings that apply to every variant. The groups are stored as one flat JSON object.
 *
 * @param baseline the variant that the others are compared with; if null, the first
 */
public record Settings(
        @JsonUnwrapped Grid grid,
        @JsonUnwrapped Sampling sampling,
        @JsonUnwrapped TextSource text,
        @JsonUnwrapped CachePolicy cache,
        @JsonUnwrapped Execution execution,
        @JsonProperty("fidelity") boolean fidelity,
        @JsonProperty("baseline") @Nullable String baseline) {
    /** Servers reject or truncate a request that fills the context exactly. */
    private static final int CONTEXT_MARGIN = 1;

    /** Text prompts end at word boundaries. */
    private static final int TEXT_MARGIN = 8;

    /** The tokens that the fidelity probes need beyond a depth: a chat template, a question and some reasoning. */
    private static final int FIDELITY_RESERVE_TOKENS = 1024;

    /**
     * The test cases and their run count.
     *
     * @param depths ascending and distinct
     * @param contextRows whether to measure llama-benchy's {@code ctx_pp} and {@code ctx_tg}
     */
    public record Grid(
            @JsonProperty("depths") List<Depth> depths,
            @JsonProperty("pp") List<Integer> pp,
            @JsonProperty("tg") List<Integer> tg,
            @JsonProperty("concurrency") List<Integer> concurrency,
            @JsonProperty("runs") int runs,
            @JsonProperty("contextRows") boolean contextRows) {
        public Grid {
            depths = List.copyOf(Validate.notEmpty(depths));
            pp = List.copyOf(Validate.notEmpty(pp));
            tg = List.copyOf(Validate.notEmpty(tg));
            concurrency = List.copyOf(Validate.notEmpty(concurrency));
        }

        /** Each --prompts entry gets at least one run. */
        public int computeRunCount(int promptCount) {
            return Math.max(runs, promptCount);
        }
    }

    /** {@code seed} also selects the text. {@code extraBody} is added to every generation request. */
    public record Sampling(
            @JsonProperty("seed") long seed,
            @JsonProperty("temperature") double temperature,
            @JsonProperty("extraBody") Map<String, Object> extraBody) {
        public Sampling {
            extraBody = Collections.unmodifiableMap(new LinkedHashMap<>(extraBody));
        }
    }

    /** {@code corpus} is a file or URL that replaces the built-in text; {@code prompts} is a JSONL file of probes. */
    public record TextSource(
            @JsonProperty("corpus") @Nullable String corpus,
            @JsonProperty("prompts") @Nullable String prompts) {}

    /** {@code snapshots} is the directory for llama-server's saved slots. */
    public record CachePolicy(
            @JsonProperty("noCache") boolean noCache,
            @JsonProperty("postRunCommand") @Nullable String postRunCommand,
            @JsonProperty("snapshots") @Nullable String snapshots) {}

    /** {@code timeoutSeconds} applies to each token; if null, the timeout adapts to the measured rates. */
    public record Execution(
            @JsonProperty("latencyMode") LatencyMode latencyMode,
            @JsonProperty("warmUp") boolean warmUp,
            @JsonProperty("timeoutSeconds") @Nullable Double timeoutSeconds,
            @JsonProperty("coolDownSeconds") double coolDownSeconds,
            @JsonProperty("exitOnFirstFail") boolean exitOnFirstFail) {}

    /** The per-slot context size that the largest probe needs at {@code depth}. */
    public int computeContextSize(int depth) {
        int probeTokens = Collections.max(grid.pp()) + Collections.max(grid.tg());
        return depth + Math.max(probeTokens, fidelity ? FIDELITY_RESERVE_TOKENS : 0) + CONTEXT_MARGIN;
    }

    /** The context size to request for text prompts, which may be 1% longer than their nominal size. */
    public int computeTextContextSize() {
        return (int) (1.01 * computeContextSize(findMaxDepth())) + TEXT_MARGIN;
    }

    public static boolean isUrl(String source) {
        return source.matches("(?is)https?://.*");
    }

    public int findMaxDepth() {
        return grid.depths().getLast().tokens();
    }
}
