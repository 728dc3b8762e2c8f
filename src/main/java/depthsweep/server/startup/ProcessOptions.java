package depthsweep.server.startup;

import org.jspecify.annotations.Nullable;

/** The options of a running server process that affect its KV cache. Null if unknown. */
public record ProcessOptions(
        @Nullable String kvTypes, @Nullable String ropeOptions) {
    public static final ProcessOptions UNKNOWN = new ProcessOptions(null, null);
}
