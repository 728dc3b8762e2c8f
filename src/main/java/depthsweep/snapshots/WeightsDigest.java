package depthsweep.snapshots;

import depthsweep.common.Digests;
import depthsweep.server.SlotApi;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Identifies a model's weights from sampled blocks, without reading the whole file. */
public final class WeightsDigest {
    private static final int BLOCKS = 256;
    private static final int BLOCK_BYTES = 4096;
    private static final Pattern FIRST_SHARD = Pattern.compile("(.*-)00001(-of-(\\d{5})\\.gguf)");

    private WeightsDigest() {}

    /** Digests the content if this machine can read the file, or else the path. */
    static String of(SlotApi.ModelIdentity weights) {
        try {
            return hashShards(weights.path(), weights.properties());
        } catch (IOException | InvalidPathException _) {
            List<String> parts = new ArrayList<>(weights.properties());
            parts.add(weights.path());
            return Digests.sha256(parts);
        }
    }

    /** Independent of the file's name and of the server's build. Empty if the file is not readable. */
    public static Optional<String> digestFile(Path file, List<String> adapters) {
        try {
            return Optional.of("gguf:" + hashShards(file.toString(), adapters).substring(0, 16));
        } catch (IOException _) {
            return Optional.empty();
        }
    }

    private static String hashShards(String path, List<String> attributes) throws IOException {
        List<String> parts = new ArrayList<>(attributes);
        Matcher first = FIRST_SHARD.matcher(path);
        int shardCount = first.matches() ? Integer.parseInt(first.group(3)) : 1;
        for (int index = 1; index <= shardCount; index++) {
            String shard =
                    index == 1 ? path : String.format(Locale.ROOT, "%s%05d%s", first.group(1), index, first.group(2));
            parts.add(sampleBlocks(Path.of(shard)));
        }
        return Digests.sha256(parts);
    }

    private static String sampleBlocks(Path file) throws IOException {
        if (!Files.isRegularFile(file)) {
            throw new NoSuchFileException(file.toString());
        }
        try (FileChannel channel = FileChannel.open(file)) {
            long size = channel.size();
            byte[] blocks = new byte[BLOCKS * BLOCK_BYTES];
            for (int i = 0; i < BLOCKS; i++) {
                long position = Math.max(0, size - BLOCK_BYTES) * i / (BLOCKS - 1);
                channel.read(ByteBuffer.wrap(blocks, i * BLOCK_BYTES, BLOCK_BYTES), position);
            }
            return size + " " + HexFormat.of().formatHex(blocks);
        }
    }
}
