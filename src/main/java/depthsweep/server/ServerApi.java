package depthsweep.server;

import depthsweep.samplelog.entry.ServerInfo;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A server's optional endpoints other than generation. The defaults describe a server that has none. */
public interface ServerApi {
    ServerApi NONE = new ServerApi() {};

    /** Null if prompts must be sent as text. */
    default @Nullable Tokenizer fetchTokenizer() throws InterruptedException {
        return null;
    }

    default @Nullable ChatTemplate fetchChatTemplate() throws InterruptedException {
        return null;
    }

    default @Nullable SlotApi getSlotApi() {
        return null;
    }

    /** The server's cumulative prefix cache counters; null if it has none. */
    default @Nullable CacheCounters fetchCacheCounters() throws InterruptedException {
        return null;
    }

    /** Returns true if no earlier prompt can be served from the cache after this call. */
    default boolean resetCache() throws InterruptedException {
        return false;
    }

    /** Evicts the prompts in idle slots, and returns the ids of the slots that could not be cleared. */
    default List<Integer> clearIdleSlots() throws InterruptedException {
        return List.of();
    }

    /** Whether no other slot's prompt can affect which KV cells an exclusive request occupies. */
    default boolean checkSlotIsolation() throws InterruptedException {
        return false;
    }

    /** Updates {@code info} after the first response, for servers that load the model on demand. */
    default ServerInfo fetchLoadedInfo(ServerInfo info, Consumer<String> warnings) throws InterruptedException {
        return info;
    }

    default LoadedModel fetchLoadedModel() throws InterruptedException {
        return new LoadedModel(null, List.of(), null, null, null, null);
    }

    /** Sends at most one GET request. */
    default @Nullable LoadToken fetchLoadToken() throws InterruptedException {
        return null;
    }
}
