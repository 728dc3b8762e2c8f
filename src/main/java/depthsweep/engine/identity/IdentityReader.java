package depthsweep.engine.identity;

import depthsweep.samplelog.entry.ServerIdentity;
import depthsweep.server.InferenceClient;
import depthsweep.server.LoadedModel;
import depthsweep.server.dialect.Dialects;
import depthsweep.server.startup.ProcessOptions;
import depthsweep.snapshots.WeightsDigest;
import depthsweep.telemetry.LocalProcess;
import depthsweep.telemetry.Telemetry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import org.apache.commons.lang3.ObjectUtils;
import org.jspecify.annotations.Nullable;

/**
 * Reads the server's identity from its API, its process and its weights file, without a generation request.
 *
 * @param wasLaunched depthsweep started the server from the plan's command
 */
public record IdentityReader(InferenceClient server, Telemetry telemetry, boolean wasLaunched) {
    /** Linux derives a process's start time from a boot time that it truncates to seconds. */
    private static final Duration START_TIME_ERROR = Duration.ofSeconds(2);

    ServerIdentity readIdentity() throws InterruptedException {
        LoadedModel model = server.getApi().fetchLoadedModel();
        LocalProcess process = telemetry.getLocalProcess();
        ProcessOptions options = process == null
                ? ProcessOptions.UNKNOWN
                : Dialects.readProcessOptions(process.arguments(), process.environment());
        Optional<String> fileDigest =
                findWeightsFile(model).flatMap(file -> WeightsDigest.digestFile(file, model.adapters()));
        return new ServerIdentity(
                fileDigest.orElse(model.weightsDigest()),
                model.modelSize(),
                options.kvTypes(),
                options.ropeOptions(),
                model.loadedBytes(),
                model.instanceId(),
                null);
    }

    /** Returns true if the weights file and the server's command line both predate {@code instant}. */
    boolean isUnchangedSince(Instant instant) throws InterruptedException {
        Instant startTime = getProcessStartTime();
        return (wasLaunched || (startTime != null && startTime.isBefore(instant)))
                && findWeightsFile(server.getApi().fetchLoadedModel())
                        .flatMap(IdentityReader::readChangeTime)
                        .filter(instant::isAfter)
                        .isPresent();
    }

    /** Empty for a remote server, and for a file that was replaced after a running server loaded it. */
    private Optional<Path> findWeightsFile(LoadedModel model) {
        String path = model.filePath();
        LocalProcess process = telemetry.getLocalProcess();
        Instant startTime = getProcessStartTime();
        if (path == null) {
            return Optional.empty();
        }
        try {
            Path file =
                    Path.of(process == null ? "" : process.workingDirectory()).resolve(path);
            boolean loadedFromFile = wasLaunched
                    || (startTime != null
                            && file.isAbsolute()
                            && readChangeTime(file)
                                    .filter(startTime.plus(START_TIME_ERROR)::isAfter)
                                    .isPresent());
            return loadedFromFile ? Optional.of(file) : Optional.empty();
        } catch (InvalidPathException _) {
            return Optional.empty();
        }
    }

    private @Nullable Instant getProcessStartTime() {
        LocalProcess process = telemetry.getLocalProcess();
        return process == null ? null : process.handle().info().startInstant().orElse(null);
    }

    /** Unlike mtime, ctime also advances when another file is renamed to this path. */
    private static Optional<Instant> readChangeTime(Path file) {
        String attribute =
                file.getFileSystem().supportedFileAttributeViews().contains("unix") ? "unix:ctime" : "lastModifiedTime";
        try {
            var fileTime = (FileTime) Files.getAttribute(file, attribute);
            var linkTime = (FileTime) Files.getAttribute(file, attribute, LinkOption.NOFOLLOW_LINKS);
            return Optional.of(ObjectUtils.max(fileTime, linkTime).toInstant());
        } catch (IOException _) {
            return Optional.empty();
        }
    }
}
