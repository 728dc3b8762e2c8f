package depthsweep.server.dialect;

import depthsweep.plan.Dialect;
import depthsweep.server.startup.LaunchProfile;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** All that is specific to one kind of server. {@link Dialects} lists the implementations. */
public abstract class ServerDialect {
    protected final Dialect id;
    final @Nullable LaunchProfile launchProfile;
    private final String contextHint;
    private final @Nullable String engineName;

    /**
     * @param contextHint how to increase the context size, with an optional {@code %s} for the size
     * @param launchProfile null if the dialect has no program of its own whose options are known
     * @param engineName null if the LocalMaxxing leaderboard has none for this dialect
     */
    protected ServerDialect(
            Dialect id, String contextHint, @Nullable LaunchProfile launchProfile, @Nullable String engineName) {
        this.id = id;
        this.contextHint = contextHint;
        this.launchProfile = launchProfile;
        this.engineName = engineName;
    }

    protected ServerDialect(Dialect id, String contextHint) {
        this(id, contextHint, null, null);
    }

    /** Uses the structure of responses, since ports and status codes are unreliable. */
    protected abstract boolean detect(ServerProbe probe) throws InterruptedException;

    /** Must not change the server's state. */
    protected abstract DetectedServer connect(ServerProbe probe) throws InterruptedException;

    public String formatContextHint(int contextSize) {
        return contextHint.formatted(contextSize);
    }

    public Optional<String> getLeaderboardEngine() {
        return Optional.ofNullable(engineName);
    }

    /** Whether a model name of the form {@code org/model} refers to the server's own registry, not Hugging Face. */
    public boolean hasModelRegistry() {
        return false;
    }

    /** Whether selecting this dialect disables the tokenizer of a launched server. */
    public boolean forcesTextPrompts() {
        return false;
    }
}
