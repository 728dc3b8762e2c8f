package depthsweep.common;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.DigestInputStream;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.List;

/** SHA-256 digests. */
public final class Digests {
    private Digests() {}

    /** Hashes each of {@code parts} followed by a zero byte. */
    public static String sha256(List<String> parts) {
        MessageDigest digest = createDigest();
        parts.forEach(part -> digest.update((part + '\0').getBytes(UTF_8)));
        return HexFormat.of().formatHex(digest.digest());
    }

    public static String hashFile(Path file) throws IOException {
        try (var in = new DigestInputStream(Files.newInputStream(file), createDigest())) {
            in.transferTo(OutputStream.nullOutputStream());
            return HexFormat.of().formatHex(in.getMessageDigest().digest());
        }
    }

    private static MessageDigest createDigest() {
        try {
            return MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("SHA-256 is not available", e);
        }
    }
}
