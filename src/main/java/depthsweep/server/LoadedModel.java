package depthsweep.server;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a server's API reports about the loaded model. Fetching it does not modify the KV cache.
 *
 * @param filePath the weights file, in the server's file system
 * @param adapters the paths and scales of LoRA adapters
 */
public record LoadedModel(
        @Nullable String filePath,
        List<String> adapters,
        @Nullable String weightsDigest,
        @Nullable String modelSize,
        @Nullable Long loadedBytes,
        @Nullable String instanceId) {}
