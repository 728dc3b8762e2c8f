package depthsweep.testing;

import depthsweep.samplelog.SampleLog;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** Fixtures: the sweeps that each format's own release wrote. */
public final class StoredSweeps {
    private StoredSweeps() {}

    public static Path getDirectory(int format) {
        return Path.of("src", "test", "resources", "ledgers", "format-" + format);
    }

    public static List<Path> listSweeps(int format) throws IOException {
        try (Stream<Path> files = Files.list(getDirectory(format))) {
            return files.filter(Files::isDirectory).sorted().toList();
        }
    }

    public static List<ObjectNode> readLines(Path sweep) {
        try {
            return Files.readAllLines(sweep.resolve(SampleLog.FILE_NAME)).stream()
                    .map(line -> JsonMapper.shared().readTree(line).asObject())
                    .toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static void writeLines(Path sweep, List<ObjectNode> lines) throws IOException {
        Files.write(
                Files.createDirectories(sweep).resolve(SampleLog.FILE_NAME),
                lines.stream().map(ObjectNode::toString).toList());
    }
}
