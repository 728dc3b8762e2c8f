package depthsweep.app;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/** File system queries for paths that need not exist yet. */
final class FilePaths {
    private FilePaths() {}

    /** Returns the real path that a write to {@code path} would reach, also through a dangling symbolic link. */
    static Path resolveLinks(Path path) throws IOException {
        Path absolute = path.toAbsolutePath();
        try {
            return absolute.toRealPath();
        } catch (NoSuchFileException e) {
            if (absolute.getParent() == null) {
                throw e;
            }
            if (Files.isSymbolicLink(absolute)) {
                return resolveLinks(absolute.resolveSibling(Files.readSymbolicLink(absolute)));
            }
            Path parent = resolveLinks(getParent(absolute));
            return parent.resolve(absolute.getFileName()).normalize();
        }
    }

    /** Resolves {@code text}, which need not be a valid path, against {@code directory}. */
    static Optional<Path> findExistingPath(Path directory, String text) {
        try {
            return Optional.of(directory.resolve(text)).filter(Files::exists);
        } catch (InvalidPathException _) {
            return Optional.empty();
        }
    }

    static Path getParent(Path file) {
        return requireNonNull(file.toAbsolutePath().getParent());
    }

    /** Whether both paths reach one existing file, through symbolic or hard links. */
    static boolean isSameFile(Path first, Path second) throws IOException {
        return Files.exists(first) && Files.exists(second) && Files.isSameFile(first, second);
    }

    /** Whether {@code path} is a device or a pipe, such as {@code /dev/null}, which has no content to lose. */
    static boolean isSpecialFile(Path path) {
        return Files.exists(path) && !Files.isRegularFile(path) && !Files.isDirectory(path);
    }

    /** Returns {@code path} and its ancestors, deepest first, up to the first that exists, which is excluded. */
    static List<Path> listMissingPaths(Path path) {
        return Stream.iterate(path.toAbsolutePath(), Objects::nonNull, Path::getParent)
                .takeWhile(ancestor -> !Files.exists(ancestor) && !Files.isSymbolicLink(ancestor))
                .toList();
    }

    /** Throws if writing the real path {@code file} would fail. Changes no file and creates no directory. */
    static void checkWritable(Path file) throws IOException {
        List<Path> missingPaths = listMissingPaths(file);
        if (!missingPaths.isEmpty()) {
            Files.delete(Files.createTempFile(getParent(missingPaths.getLast()), ".depthsweep", ".tmp"));
        } else if (Files.isDirectory(file)) {
            throw new FileSystemException(file.toString(), null, "it is a directory");
        } else if (!Files.isWritable(file)) {
            throw new AccessDeniedException(file.toString());
        }
    }
}
