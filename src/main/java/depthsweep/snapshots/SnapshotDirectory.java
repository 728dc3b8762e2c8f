package depthsweep.snapshots;

import depthsweep.common.ExplicitJson;
import depthsweep.samplelog.entry.Fingerprint;
import depthsweep.server.SlotApi;
import depthsweep.server.SlotApi.SlotActionException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.HexFormat;
import java.util.List;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;

/** The files under --snapshots. A file is renamed to a snapshot's name only after it is complete and synced. */
record SnapshotDirectory(Path path, SlotApi slots) {
    /** Disk space that is always left free. */
    static final long RESERVE_BYTES = 2L << 30;

    private static final Pattern PARTIAL_FILE = Pattern.compile("depthsweep-(\\d{1,18})-[\\p{XDigit}-]{36}\\.part");

    record SavedFileInfo(long bytes, String checksum) {}

    static final class WrongSavePathException extends IOException {
        private WrongSavePathException(String fileName) {
            super("the server saves its slot to another directory (you can delete " + fileName + " there)");
        }
    }

    long getFreeBytes() throws IOException {
        return Files.getFileStore(path).getUsableSpace();
    }

    List<Snapshot> list(String configDigest) throws IOException {
        return listFileNames().stream()
                .flatMap(name -> Snapshot.parseFileName(name).stream())
                .filter(snapshot -> snapshot.configDigest().equals(configDigest))
                .toList();
    }

    /** Deletes the partial files of processes that no longer exist. */
    void deleteStalePartialFiles() throws IOException {
        for (String name : listFileNames()) {
            Matcher matcher = PARTIAL_FILE.matcher(name);
            if (matcher.matches()
                    && ProcessHandle.of(Long.parseLong(matcher.group(1))).isEmpty()) {
                Files.deleteIfExists(path.resolve(name));
            }
        }
    }

    private List<String> listFileNames() throws IOException {
        try (Stream<Path> files = Files.list(path).filter(Files::isRegularFile)) {
            return files.map(file -> file.getFileName().toString()).sorted().toList();
        }
    }

    /** Saves the slot to measure the file, then deletes the file. */
    SavedFileInfo saveAndDiscard() throws IOException, SlotActionException, InterruptedException {
        Path partial = newPartialFile();
        try {
            return new SavedFileInfo(saveSlot(partial).byteCount(), computeChecksum(partial));
        } finally {
            Files.deleteIfExists(partial);
        }
    }

    Snapshot save(String configDigest, int tokens, String tokenDigest, SnapshotManager.Fingerprinter fingerprinter)
            throws IOException, SlotActionException, InterruptedException {
        Path partial = newPartialFile();
        try {
            SlotApi.SaveResult saved = saveSlot(partial);
            if (saved.tokenCount() != tokens) {
                throw new IOException("the slot had " + saved.tokenCount() + " tokens, expected " + tokens);
            }
            // Sync now, or the OS would write the file while probes are timed. A containerized server may own it.
            var mode = Files.isWritable(partial) ? StandardOpenOption.WRITE : StandardOpenOption.READ;
            try (FileChannel channel = FileChannel.open(partial, mode)) {
                channel.force(true);
            }
            var snapshot = new Snapshot(configDigest, tokens, tokenDigest, saved.byteCount(), computeChecksum(partial));
            Fingerprint fingerprint = fingerprinter.takeFingerprint(tokens);
            Files.write(getFingerprintFile(snapshot), ExplicitJson.MAPPER.writeValueAsBytes(fingerprint));
            Files.move(partial, path.resolve(snapshot.getFileName()), StandardCopyOption.ATOMIC_MOVE);
            return snapshot;
        } catch (ClosedByInterruptException _) {
            throw toInterruptedException();
        } finally {
            Files.deleteIfExists(partial);
        }
    }

    /** The server barely validates a file: it aborts on some corruption, and loads most as KV values. */
    boolean isIntact(Snapshot snapshot) throws IOException, InterruptedException {
        Path file = path.resolve(snapshot.getFileName());
        return Files.size(file) == snapshot.bytes() && computeChecksum(file).equals(snapshot.checksum());
    }

    void delete(Snapshot snapshot) throws IOException {
        Files.deleteIfExists(path.resolve(snapshot.getFileName()));
        Files.deleteIfExists(getFingerprintFile(snapshot));
    }

    /** Returns null if the file is missing or malformed. */
    @Nullable
    Fingerprint readFingerprint(Snapshot snapshot) throws IOException {
        try (InputStream in = Files.newInputStream(getFingerprintFile(snapshot))) {
            return ExplicitJson.MAPPER.readValue(in, Fingerprint.class);
        } catch (NoSuchFileException | JacksonException _) {
            return null;
        }
    }

    private Path getFingerprintFile(Snapshot snapshot) {
        return path.resolve(snapshot.getFileName() + ".json");
    }

    private static String computeChecksum(Path file) throws IOException, InterruptedException {
        var crc = new CRC32C();
        ByteBuffer buffer = ByteBuffer.allocateDirect(1 << 18);
        try (FileChannel channel = FileChannel.open(file)) {
            while (channel.read(buffer.clear()) >= 0) {
                crc.update(buffer.flip());
            }
        } catch (ClosedByInterruptException _) {
            throw toInterruptedException();
        }
        return HexFormat.of().toHexDigits((int) crc.getValue());
    }

    private static InterruptedException toInterruptedException() {
        Thread.interrupted();
        return new InterruptedException();
    }

    private Path newPartialFile() {
        return path.resolve("depthsweep-" + ProcessHandle.current().pid() + "-" + UUID.randomUUID() + ".part");
    }

    private SlotApi.SaveResult saveSlot(Path file) throws IOException, SlotActionException, InterruptedException {
        String name = file.getFileName().toString();
        SlotApi.SaveResult saved = slots.save(name);
        if (saved.byteCount() > 0 && !Files.exists(file)) {
            throw new WrongSavePathException(name);
        }
        // The server reports a failed write as 0 bytes written.
        if (saved.byteCount() == 0 || Files.size(file) != saved.byteCount()) {
            throw new IOException("the server could not write the whole file");
        }
        return saved;
    }
}
