package depthsweep.server;

import java.util.List;

/** Saves and restores the slot that exclusive requests use. File names are relative to the server's slot directory. */
public interface SlotApi {
    record SaveResult(int tokenCount, long byteCount) {}

    /**
     * Identifies the loaded weights.
     *
     * @param path of the weights, in the server's file system
     * @param properties sizes and adapters, which depend on neither the build nor the context size
     */
    record ModelIdentity(String path, List<String> properties) {}

    /** The server rejected the action. The message is the server's. */
    final class SlotActionException extends Exception {
        public SlotActionException(String message) {
            super(message);
        }
    }

    void erase() throws SlotActionException, InterruptedException;

    SaveResult save(String fileName) throws SlotActionException, InterruptedException;

    void restore(String fileName) throws SlotActionException, InterruptedException;

    /** Also false if the server does not report it. */
    boolean fetchSpeculationEnabled() throws InterruptedException;

    ModelIdentity fetchModelIdentity() throws InterruptedException;
}
