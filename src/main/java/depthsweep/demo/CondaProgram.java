package depthsweep.demo;

import depthsweep.common.CacheDirectory;
import depthsweep.common.HomeDirectory;
import depthsweep.common.MessageSink;
import depthsweep.common.UserException;
import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.channels.FileLock;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;
import org.apache.commons.io.file.PathUtils;
import org.apache.commons.lang3.SystemUtils;

/** Finds or installs the servers that conda-forge packages. */
public enum CondaProgram {
    LLAMA_SERVER("llama-server", "llama.cpp", "llama.cpp", "https://github.com/ggml-org/llama.cpp/releases"),
    OLLAMA("ollama", "ollama", "Ollama.Ollama", "https://ollama.com/download");

    private static final List<String> INSTALLERS = List.of("micromamba", "mamba", "conda");
    /** Written last, because a conda environment cannot be built elsewhere and renamed atomically. */
    private static final String COMPLETION_MARKER = "install-complete";

    private final String executable;
    private final String packageName;
    private final String wingetName;
    private final String downloadUrl;

    CondaProgram(String executable, String packageName, String wingetName, String downloadUrl) {
        this.executable = executable;
        this.packageName = packageName;
        this.wingetName = wingetName;
        this.downloadUrl = downloadUrl;
    }

    /** Returns the program from PATH, or else from the user's cache directory, installing it there if necessary. */
    public Path locate(Map<String, String> environment, MessageSink notices) {
        Path prefix = CacheDirectory.resolve(environment).resolve(packageName);
        return findOnPath(executable, environment)
                .or(() -> findInstalled(prefix))
                .orElseGet(() -> install(prefix, environment, notices));
    }

    private Optional<Path> findInstalled(Path prefix) {
        return Files.exists(prefix.resolve(COMPLETION_MARKER)) ? findInPrefix(prefix) : Optional.empty();
    }

    private Optional<Path> findInPrefix(Path prefix) {
        Stream<Path> directories = Stream.of("bin", "Library/bin", "Scripts").map(prefix::resolve);
        return findExecutable(executable, directories);
    }

    private Path install(Path prefix, Map<String, String> environment, MessageSink notices) {
        Stream<Path> onPath = INSTALLERS.stream().flatMap(name -> findOnPath(name, environment).stream());
        // If conda is a shell function, one of these variables has the executable's path.
        Stream<String> variables = Stream.of("MAMBA_EXE", "CONDA_EXE").filter(environment::containsKey);
        Path installer = Stream.concat(onPath, variables.map(environment::get).map(Path::of))
                .filter(Files::isRegularFile)
                .findFirst()
                .orElseThrow(() -> new UserException(executable + " is not on PATH. " + getInstallHint()
                        + " Or install micromamba, with which depthsweep installs it from conda-forge."));
        Path log = prefix.resolveSibling(packageName + ".log");
        File lockFile = prefix.resolveSibling(packageName + ".lock").toFile();
        try (FileOutputStream lock = FileUtils.openOutputStream(lockFile, true);
                FileLock _ = lock.getChannel().lock()) {
            // Another process may have installed it while this one waited for the lock.
            if (findInstalled(prefix).isEmpty()) {
                notices.print(executable + " is not on PATH. Installing conda-forge's " + packageName
                        + " (CPU build) with " + installer.getFileName() + " into " + HomeDirectory.abbreviate(prefix)
                        + " (first run only).");
                if (runInstaller(installer, prefix, log, environment)
                        && findInPrefix(prefix).isPresent()) {
                    Files.createFile(prefix.resolve(COMPLETION_MARKER));
                }
            }
        } catch (IOException e) {
            throw UserException.ofFile("install into", prefix, e, getInstallHint());
        }
        return findInstalled(prefix)
                .orElseThrow(() -> new UserException(installer.getFileName() + " could not install " + packageName
                        + "; its output is in " + HomeDirectory.abbreviate(log) + ". " + getInstallHint()));
    }

    private boolean runInstaller(Path installer, Path prefix, Path log, Map<String, String> environment)
            throws IOException {
        if (Files.exists(prefix)) {
            PathUtils.deleteDirectory(prefix);
        }
        var builder = new ProcessBuilder(installer.toString(), "create", "--yes", "--prefix", prefix.toString());
        builder.command().addAll(List.of("--override-channels", "--channel", "conda-forge", packageName + "=*=cpu*"));
        builder.environment().putAll(environment);
        Process process =
                builder.redirectErrorStream(true).redirectOutput(log.toFile()).start();
        try {
            process.getOutputStream().close();
            return process.waitFor() == 0;
        } catch (InterruptedException e) {
            process.destroy();
            Thread.currentThread().interrupt();
            throw new UserException("Installing " + packageName + " was interrupted. Run the command again.", e);
        }
    }

    private String getInstallHint() {
        String command = SystemUtils.IS_OS_WINDOWS ? "winget install " + wingetName : "brew install " + packageName;
        return SystemUtils.IS_OS_LINUX
                ? "Install it from your distribution's packages or from " + downloadUrl + ", and put it on PATH."
                : "Install it with `" + command + "` or from " + downloadUrl + ".";
    }

    private static Optional<Path> findOnPath(String name, Map<String, String> environment) {
        // On Windows the variable is named Path, and its entries may be quoted.
        String path = environment.getOrDefault("PATH", environment.getOrDefault("Path", ""));
        Stream<String> entries = Stream.of(path.replace("\"", "").split(File.pathSeparator));
        return findExecutable(name, entries.map(String::strip).flatMap(CondaProgram::parsePath));
    }

    /** A malformed PATH entry, which is common on Windows, must not fail the search. */
    private static Stream<Path> parsePath(String entry) {
        try {
            return entry.isEmpty() ? Stream.empty() : Stream.of(Path.of(entry));
        } catch (InvalidPathException _) {
            return Stream.empty();
        }
    }

    private static Optional<Path> findExecutable(String name, Stream<Path> directories) {
        List<String> extensions = SystemUtils.IS_OS_WINDOWS ? List.of(".exe", ".bat", ".cmd") : List.of("");
        return directories
                .flatMap(directory -> extensions.stream().map(extension -> directory.resolve(name + extension)))
                .filter(file -> Files.isRegularFile(file) && Files.isExecutable(file))
                .map(Path::toAbsolutePath)
                .findFirst();
    }
}
