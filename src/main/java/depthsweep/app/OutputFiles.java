package depthsweep.app;

import static depthsweep.common.HomeDirectory.abbreviate;
import static java.nio.charset.StandardCharsets.UTF_8;

import depthsweep.app.OutputManifest.Status;
import depthsweep.common.MessageSink;
import depthsweep.common.UserException;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Writes one command's files without destroying content that depthsweep did not write. A command first reserves each
 * output, which throws a {@link UserException} on a conflict and changes no file.
 */
final class OutputFiles {
    private static final String BACKUP_PREFIX = "depthsweep-backup-";

    final OutputPaths paths;
    final MessageSink messages;
    private final List<Path> inputFiles;
    private final List<Path> reservedFiles = new ArrayList<>();
    /** Reports without a manifest entry. They are backed up together, before the first report is written. */
    private final List<Path> untrackedFiles = new ArrayList<>();

    private @Nullable Path resultFile;

    private interface FileAction {
        void apply(Path realPath) throws IOException;
    }

    OutputFiles(OutputPaths paths, List<Path> inputFiles, MessageSink messages) {
        this.paths = paths;
        this.inputFiles = new ArrayList<>(inputFiles);
        this.messages = messages;
    }

    void addInput(Path file) {
        inputFiles.add(file);
    }

    /** Reserves report.md, the HTML page and every chart image. */
    void reserveReports(boolean predatesManifest) {
        List<Path> untracked = UntrackedReports.findFiles(paths, predatesManifest);
        for (Path file : paths.listReportFiles()) {
            applyToRealPath(file, realPath -> {
                reserveFile(file, realPath);
                if (untracked.contains(file)) {
                    untrackedFiles.add(realPath);
                } else {
                    requireReplaceable(file, realPath);
                }
            });
        }
    }

    /** If {@code resumed}, accepts an existing server log, which a killed sweep cannot have recorded. */
    void reserveLog(Path file, boolean resumed) {
        applyToRealPath(file, realPath -> {
            reserveFile(file, realPath);
            if (!resumed || Files.isSymbolicLink(file)) {
                requireReplaceable(file, realPath);
            }
        });
    }

    /** Reserves the value of {@code option}. The user chose that path, so other content in it is backed up. */
    void reserveOptionFile(String option, Path file) {
        applyToRealPath(file, realPath -> {
            if (paths.isSweepFile(realPath)) {
                throw new UserException(option + " " + abbreviate(file)
                        + " belongs to a stored sweep or to this command's reports. Choose another file name.");
            }
            reserveFile(file, realPath);
            FilePaths.checkWritable(realPath);
        });
    }

    void reserveResultFile(@Nullable Path file) {
        resultFile = file;
        if (file != null) {
            reserveOptionFile("--save-result", file);
        }
    }

    void checkReportsWritable() {
        paths.listReportFiles().forEach(file -> applyToRealPath(file, FilePaths::checkWritable));
    }

    private void reserveFile(Path file, Path realPath) throws IOException {
        for (Path input : inputFiles) {
            if (FilePaths.isSameFile(realPath, input)) {
                throw new UserException("The output " + abbreviate(file) + " would replace the input "
                        + abbreviate(input) + ". Choose another output path.");
            }
        }
        for (Path reserved : reservedFiles) {
            boolean isNested = realPath.startsWith(reserved) || reserved.startsWith(realPath);
            if (isNested || FilePaths.isSameFile(realPath, reserved)) {
                throw new UserException("The output " + abbreviate(file) + " collides with the output "
                        + abbreviate(reserved) + ". Choose a separate path for each.");
            }
        }
        reservedFiles.add(realPath);
    }

    private static void requireReplaceable(Path file, Path realPath) throws IOException {
        Status status = OutputManifest.getStatus(realPath);
        if (status != Status.REPLACEABLE) {
            String reason = status == Status.MODIFIED
                    ? "was modified after depthsweep wrote it"
                    : "is not recorded in " + OutputManifest.FILE_NAME;
            throw new UserException(abbreviate(file) + " is an output path, but the existing file " + reason
                    + ". Rename or delete the file, or use another output directory.");
        }
    }

    /** Writes one of {@link OutputPaths#listReportFiles()}. */
    void writeReportFile(Path file, byte[] content) {
        Set<Path> backupDirectories = new LinkedHashSet<>();
        FileAction backUp =
                realPath -> moveToBackup(realPath).map(FilePaths::getParent).ifPresent(backupDirectories::add);
        while (!untrackedFiles.isEmpty()) {
            applyToRealPath(untrackedFiles.removeFirst(), backUp);
        }
        backupDirectories.forEach(directory ->
                messages.print("Moved reports without a recorded checksum to " + abbreviate(directory) + "."));
        writeFile(file, content);
    }

    /** Prints {@code result}, and writes it to the reserved result file if there is one. */
    void writeResult(String result, PrintStream out) {
        out.print(result);
        out.flush();
        if (resultFile != null && FilePaths.isSpecialFile(resultFile)) {
            try {
                Files.write(resultFile, result.getBytes(UTF_8));
            } catch (IOException e) {
                throw createWriteError(resultFile, e);
            }
        } else if (resultFile != null) {
            writeFile(resultFile, result.getBytes(UTF_8));
        }
    }

    private void writeFile(Path file, byte[] content) {
        applyToRealPath(file, realPath -> {
            boolean hasSameSize = Files.isRegularFile(realPath) && Files.size(realPath) == content.length;
            if (!hasSameSize || !Arrays.equals(Files.readAllBytes(realPath), content)) {
                // Checked again here, because the file may have been created or edited during a long sweep.
                prepareFile(realPath);
                OutputStream out = Files.newOutputStream(realPath);
                try (out) {
                    out.write(content);
                } catch (IOException e) {
                    // A partial file has no manifest entry, so the next command would refuse to replace it.
                    Files.delete(realPath);
                    throw e;
                }
            }
        });
        recordFile(file);
    }

    /** Makes {@code file} safe to truncate, for a writer that streams to it and then calls {@link #recordFile}. */
    void prepareFile(Path file) {
        applyToRealPath(file, realPath -> {
            String prefix = "Moved the existing " + realPath.getFileName() + " to ";
            moveToBackup(realPath).ifPresent(backup -> messages.print(prefix + abbreviate(backup) + "."));
            Files.createDirectories(FilePaths.getParent(realPath));
        });
    }

    /** Lets later commands replace {@code file} while its content is unchanged. */
    void recordFile(Path file) {
        try {
            applyToRealPath(file, OutputManifest::addEntry);
        } catch (UserException e) {
            messages.print("Cannot record " + abbreviate(file) + " in " + OutputManifest.FILE_NAME + ": "
                    + (e.getCause() instanceof IOException cause ? UserException.describeCause(cause) : e.getMessage())
                    + ". Later commands will not overwrite it.");
        }
    }

    /** Deletes an earlier command's output, which could be mistaken for a current one. */
    void deleteStaleFile(Path file) {
        applyToRealPath(file, realPath -> {
            boolean hasContent = Files.isRegularFile(realPath) && Files.size(realPath) > 0;
            if (hasContent && OutputManifest.getStatus(realPath) == Status.REPLACEABLE) {
                Files.delete(file);
            }
        });
    }

    /** Moves the file, unless it is replaceable, and returns its new path. */
    private static Optional<Path> moveToBackup(Path realPath) throws IOException {
        if (OutputManifest.getStatus(realPath) == Status.REPLACEABLE) {
            return Optional.empty();
        }
        for (int index = 1; ; index++) {
            Path backup = realPath.resolveSibling(BACKUP_PREFIX + index).resolve(realPath.getFileName());
            if (!Files.exists(backup)) {
                Files.createDirectories(FilePaths.getParent(backup));
                return Optional.of(Files.move(realPath, backup));
            }
        }
    }

    /** Skips a device or a pipe. */
    private static void applyToRealPath(Path file, FileAction action) {
        try {
            if (!FilePaths.isSpecialFile(file)) {
                action.apply(FilePaths.resolveLinks(file));
            }
        } catch (IOException e) {
            throw createWriteError(file, e);
        }
    }

    private static UserException createWriteError(Path file, IOException cause) {
        return UserException.ofFile("write", file, cause, "Choose another output path.");
    }
}
