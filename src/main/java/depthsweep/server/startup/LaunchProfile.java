package depthsweep.server.startup;

import depthsweep.common.UserException;
import depthsweep.plan.KvTypes;
import depthsweep.plan.ServerTarget;
import depthsweep.server.startup.StartupLog.Rule;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** How one server program is recognized, configured and observed while it starts. */
public class LaunchProfile {
    public static final String LOOPBACK = "127.0.0.1";
    /** llama.cpp rounds each slot's context size up to a multiple of this; reduced sizes are multiples of it too. */
    public static final int CONTEXT_STEP = 256;

    protected static final String ADDRESS_REASON = "depthsweep connects over plain HTTP on a free loopback port";
    protected static final String KV_TYPE_REASON = "--kv sets the KV type";
    private static final String TLS_FILES = "--ssl-key-file --ssl-cert-file --ssl-keyfile --ssl-certfile"
            + " LLAMA_ARG_SSL_KEY_FILE LLAMA_ARG_SSL_CERT_FILE";

    /** Any other program. It gets only a port, since it might reject other options. */
    public static final LaunchProfile UNKNOWN = new LaunchProfile("", null);

    public enum Trait {
        /** The startup log shows whether the context size fits the model and the memory. */
        REPORTS_CONTEXT_LIMITS,
        /** Memory use at startup grows with the context size, so a smaller one can avoid running out of memory. */
        ALLOCATES_WHOLE_CONTEXT,
        /** The server can be ready before its startup log is {@link StartupLog#complete}. */
        LOGS_ASYNCHRONOUSLY
    }

    public record Options(
            int slotCount, @Nullable KvTypes kv, @Nullable Path slotSavePath) {}

    /** The context option is {@code partitionCount} times the size per slot, which is a multiple of {@code step}. */
    public record ContextLayout(int partitionCount, int step) {}

    /** Matches the program's file name and the next word, since a name alone may be a directory or an environment. */
    public final String invocationRegex;

    public final @Nullable String contextOption;
    public final Set<Trait> traits;

    protected LaunchProfile(String invocationRegex, @Nullable String contextOption, Trait... traits) {
        this.invocationRegex = invocationRegex;
        this.contextOption = contextOption;
        this.traits = Set.of(traits);
    }

    /** Used only if no profile's {@link #invocationRegex} matches. */
    public boolean matchesArguments(ServerTarget.Launched target) {
        return false;
    }

    public void setAddress(CommandEditor command, String port) {
        if (this != UNKNOWN || command.hasOption("--host")) {
            command.replace("--host", LOOPBACK, ADDRESS_REASON);
        }
        command.replace("--port", port, ADDRESS_REASON);
        command.remove(TLS_FILES, ADDRESS_REASON);
    }

    /** Called before the context size is set. */
    public ContextLayout configureSlots(CommandEditor command, int slotCount) {
        return new ContextLayout(1, 1);
    }

    /** Sets the options other than the address and the context size. */
    public void completeCommand(CommandEditor command, Options options) {}

    /** For servers that have one option for both K and V. */
    protected final void setKvType(CommandEditor command, String option, Options options) {
        KvTypes kv = options.kv();
        if (kv != null && !kv.k().equals(kv.v())) {
            throw new UserException(
                    "This server has one type for both K and V. Replace --kv " + kv + " with one type.");
        }
        if (kv != null) {
            command.replace(option, toNativeKvType(kv.toString()), KV_TYPE_REASON);
        }
    }

    /** Translates a value of {@code --kv} to this server's name for the type. */
    public String toNativeKvType(String type) {
        return type;
    }

    public Optional<String> findApiKey(CommandEditor command) {
        return command.findValue("--api-key");
    }

    /** The model's maximum context size; empty if it is not logged yet or RoPE scaling extends it. */
    public Optional<Integer> findMaxContext(CommandEditor command, StartupLog log) {
        return Optional.ofNullable(log.maxModelContext).filter(_ -> !command.hasOption("--rope-scaling"));
    }

    /** The server is ready once none of these returns HTTP 5xx. */
    public List<String> getReadinessPaths() {
        return this == UNKNOWN ? List.of("/health", "/v1/models") : List.of("/health");
    }

    public List<Rule> getLogRules() {
        return List.of();
    }

    /** Whether a line that is logged after the server became ready may still describe a model load. */
    public boolean isModelLoadLine(String line) {
        return false;
    }

    /** Empty unless {@code command}, which is that of a running process, runs this server. */
    public Optional<ProcessOptions> readProcessOptions(CommandEditor command) {
        return Optional.empty();
    }
}
