package depthsweep.snapshots;

import depthsweep.common.Digests;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A saved slot. The metadata is in the file name, so there is no index that could become inconsistent.
 *
 * @param configDigest a digest of the weights, the KV types and the server's file format
 * @param bytes the file's size when saved
 * @param checksum the file's CRC32C when saved
 */
record Snapshot(String configDigest, int tokens, String tokenDigest, long bytes, String checksum) {
    private static final Pattern FILE_NAME = Pattern.compile(
            "depthsweep-([0-9a-f]{16})-([1-9]\\d{0,8})-([0-9a-f]{16})-([1-9]\\d{0,17})-([0-9a-f]{8})\\.slot");

    static Optional<Snapshot> parseFileName(String fileName) {
        Matcher matcher = FILE_NAME.matcher(fileName);
        if (!matcher.matches()) {
            return Optional.empty();
        }
        int tokens = Integer.parseInt(matcher.group(2));
        long bytes = Long.parseLong(matcher.group(4));
        return Optional.of(new Snapshot(matcher.group(1), tokens, matcher.group(3), bytes, matcher.group(5)));
    }

    static String computeDigest(String... parts) {
        return Digests.sha256(List.of(parts)).substring(0, 16);
    }

    String getFileName() {
        return "depthsweep-" + configDigest + "-" + tokens + "-" + tokenDigest + "-" + bytes + "-" + checksum + ".slot";
    }
}
