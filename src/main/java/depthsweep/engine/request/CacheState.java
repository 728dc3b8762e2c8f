package depthsweep.engine.request;

import depthsweep.server.Capabilities;
import depthsweep.server.Prompt;
import depthsweep.server.Response;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What a server is expected to have in its prefix cache. Each probe's validation tests that expectation. */
public final class CacheState {
    /** The latest prompts that must not be resent unchanged; see {@link Capabilities#abortsOnResend}. */
    private final Set<Prompt> exactPrompts = new HashSet<>();

    private @Nullable FilledPrefix prefix;
    private int tokenCount;

    /** Returns null if the clients' prefixes need a fill to be at {@code depth}. */
    public @Nullable FilledPrefix findPrefix(int depth) {
        return prefix != null && prefix.depth() == depth ? prefix : null;
    }

    public void recordFill(FilledPrefix filled) {
        prefix = filled;
    }

    /** The number of tokens of each client's text that the next fill can reuse. */
    public int getTokenCount() {
        return tokenCount;
    }

    public void recordTokenCount(int cachedTokens) {
        tokenCount = cachedTokens;
    }

    /** Forces a fill before the next probe, which costs little if the prefixes turn out to be cached. */
    public void invalidate() {
        prefix = null;
    }

    /** For a change of clients, none of whose text is cached. */
    public void clear() {
        invalidate();
        tokenCount = 0;
    }

    /** A failed request may have left its slot unchanged. */
    void recordResponses(Capabilities server, List<PendingRequest> requests, List<Response> responses) {
        if (responses.stream().allMatch(response -> response.failure() == null)) {
            exactPrompts.clear();
        }
        for (int client = 0; client < responses.size(); client++) {
            if (server.abortsOnResend(responses.get(client).usage())) {
                exactPrompts.add(requests.get(client).prepared().request().prompt());
            }
        }
    }

    /** Returns whether a slot held exactly {@code prompt}. The caller must then change that slot. */
    boolean removeExactPrompt(Prompt prompt) {
        return exactPrompts.remove(prompt);
    }
}
