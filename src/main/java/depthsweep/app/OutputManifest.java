package depthsweep.app;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import depthsweep.common.Digests;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * The SHA-256 digest and name of each file that depthsweep wrote in a directory. It is stored in that directory, so it
 * moves with the files, and is append-only, so concurrent commands need no lock. Every {@code file} is a real path.
 */
final class OutputManifest {
    static final String FILE_NAME = ".depthsweep-outputs";

    private static final String SEPARATOR = "  ";

    enum Status {
        /** Missing, empty, or unchanged since depthsweep wrote it. */
        REPLACEABLE,
        /** The manifest has its name, but not its digest. */
        MODIFIED,
        /** The manifest does not have its name. */
        UNTRACKED
    }

    private OutputManifest() {}

    static Status getStatus(Path file) throws IOException {
        if (!Files.isRegularFile(file) || Files.size(file) == 0) {
            return Status.REPLACEABLE;
        }
        Path manifest = file.resolveSibling(FILE_NAME);
        String text = Files.isRegularFile(manifest) ? new String(Files.readAllBytes(manifest), UTF_8) : "";
        if (text.lines().noneMatch(entry -> entry.endsWith(SEPARATOR + file.getFileName()))) {
            return Status.UNTRACKED;
        }
        return text.lines().anyMatch(formatEntry(file)::equals) ? Status.REPLACEABLE : Status.MODIFIED;
    }

    /** Records the current content of {@code file} as written by depthsweep. */
    static void addEntry(Path file) throws IOException {
        if (getStatus(file) != Status.REPLACEABLE) {
            Files.writeString(file.resolveSibling(FILE_NAME), formatEntry(file) + "\n", CREATE, APPEND, NOFOLLOW_LINKS);
        }
    }

    private static String formatEntry(Path file) throws IOException {
        return Digests.hashFile(file) + SEPARATOR + file.getFileName();
    }
}
