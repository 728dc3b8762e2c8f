package depthsweep.demo;

import depthsweep.common.UserException;
import java.io.IOException;
import java.nio.file.Path;
import org.apache.commons.io.FileUtils;

/**
 * A model of a few megabytes with random weights. Its output is meaningless, but it exercises a server's attention
 * kernels, KV types and prefix cache. Equal components always produce the same file.
 *
 * @param heads query heads, which share one KV head
 * @param headSize a multiple of 32, the block size of the quantized KV types
 */
public record TinyModel(Layout layout, int heads, int layers, int headSize) {
    /** Minimizes the work per token, with the head size that the turbo KV types require. */
    public static final TinyModel DEMO = new TinyModel(Layout.DENSE, 1, 1, 128);

    /** Attention architectures, each of which a server caches differently. */
    public enum Layout {
        DENSE("dense", "llama"),
        /** Alternate layers use sliding-window attention. */
        WINDOW("window", "gemma3"),
        /** Alternate layers are recurrent. */
        HYBRID("hybrid", "qwen35");

        final String id;
        final String architecture;

        Layout(String id, String architecture) {
            this.id = id;
            this.architecture = architecture;
        }
    }

    public TinyModel {
        if (heads < 1 || layers < (layout == Layout.DENSE ? 1 : 2) || headSize < 32 || headSize % 32 != 0) {
            throw new IllegalArgumentException(
                    "Invalid shape: heads=%s (min 1), layers=%s (min 1 per layer type), headSize=%s (a multiple of 32)"
                            .formatted(heads, layers, headSize));
        }
    }

    /** Writes the GGUF file, creating its parent directories. */
    public void write(Path file) {
        try {
            FileUtils.createParentDirectories(file.toFile());
            new ModelBuilder(this).build().write(file);
        } catch (IOException e) {
            throw UserException.ofFile("write", file, e, "Choose a writable directory.");
        }
    }
}
