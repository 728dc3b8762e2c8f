package depthsweep.plan.parse;

import depthsweep.plan.Dialect;
import java.util.EnumSet;
import java.util.Set;
import java.util.stream.Stream;

/** The sweep options. An id is both the flag name and the key in a plan file. "..." marks a list of values. */
public enum OptionKey {
    BASE_URL("base-url", "URL", "The URL of a running server (default " + OptionValue.DEFAULT_BASE_URL + ")."),
    KV("kv", "TYPE...", "Start the command after -- once per KV cache type; K/V where they differ."),
    LABEL("label", "TEXT", "A running server's KV type, used as its series name. Not verified."),
    CONTEXT("context", "TOKENS", "The context size per slot, if the server does not report it."),
    SERVER(
            "server",
            "KIND",
            "Skip detection: "
                    + String.join(
                            ", ", Stream.of(Dialect.values()).map(Dialect::id).toList()) + "."),
    MODEL("model", "NAME", "The model (default: reported by the server)."),
    SERVED_MODEL_NAME("served-model-name", "NAME", "The model's name in requests, if it differs."),
    API_KEY("api-key", "KEY", "Sent to the server, and never stored."),
    DEPTH("depth", "DEPTH...", "Numbers and ranges, A-B+STEP or A-B*FACTOR; K is 1024 (default 0-256K+4K)."),
    PP("pp", "TOKENS...", "New prompt tokens per probe (default 2048)."),
    TG("tg", "TOKENS...", "Generated tokens per probe (default 32)."),
    CONCURRENCY("concurrency", "N...", "Concurrent clients, each with its own prefix (default 1)."),
    RUNS("runs", "N", "Probes per depth (default 3)."),
    SEED("seed", "N", "The random seed for the text and for sampling (default 42)."),
    TEMPERATURE("temperature", "T", "The sampling temperature (default 0.7)."),
    EXTRA_BODY("extra-body", "FIELDS", "Added to every request: key=value,key=value or a JSON object."),
    CORPUS("corpus", "FILE|URL", "Text that replaces the built-in corpus."),
    PROMPTS("prompts", "FILE", "Custom probes, as JSON lines with prompt, text or messages."),
    NO_CACHE("no-cache", "", "Measure every prompt cold, from an empty cache."),
    ENABLE_PREFIX_CACHING("enable-prefix-caching", "", "Add llama-benchy's ctx_pp and ctx_tg rows."),
    POST_RUN_CMD("post-run-cmd", "COMMAND", "Executed after each run, to clear caches. Implies --no-cache."),
    LATENCY_MODE("latency-mode", "MODE", "The request that measures latency: api (default), generation or none."),
    NO_WARMUP("no-warmup", "", "Skip the warm-up."),
    TIMEOUT("timeout", "SECONDS", "The timeout for each token (default: derived from the measured rates)."),
    COOL_DOWN("cool-down", "SECONDS", "A pause before each depth."),
    EXIT_ON_FIRST_FAIL("exit-on-first-fail", "", "Stop at the first failure."),
    FIDELITY("fidelity", "", "Also measure fidelity: KL divergence from the baseline, and recall."),
    BASELINE("baseline", "NAME", "The variant that the others are compared with (default: the first)."),
    SNAPSHOTS("snapshots", "DIR", "Save llama-server's cache here, and restore it in later sweeps."),
    NAME("name", "NAME", "Write results to sweeps/NAME and charts/NAME (default: the model and the time).");

    /** The options that can differ between variants. */
    static final Set<OptionKey> SERVER_KEYS = EnumSet.range(BASE_URL, API_KEY);

    public enum Arity {
        NONE,
        /** If repeated, the last value is used. */
        ONE,
        /** One value per occurrence, all of which are used. */
        REPEATED,
        MANY
    }

    private final String id;
    private final String valueSyntax;
    private final String description;

    OptionKey(String id, String valueSyntax, String description) {
        this.id = id;
        this.valueSyntax = valueSyntax;
        this.description = description;
    }

    public String getId() {
        return id;
    }

    public Arity getArity() {
        if (this == EXTRA_BODY) {
            return Arity.REPEATED;
        }
        return valueSyntax.isEmpty() ? Arity.NONE : valueSyntax.endsWith("...") ? Arity.MANY : Arity.ONE;
    }

    public String getValueName() {
        return valueSyntax.replace("...", "");
    }

    public String getDescription() {
        return description;
    }
}
