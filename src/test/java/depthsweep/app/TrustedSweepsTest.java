package depthsweep.app;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import depthsweep.common.CacheDirectory;
import depthsweep.metrics.SweepResult;
import depthsweep.samplelog.SampleLog;
import depthsweep.server.http.Transport;
import depthsweep.testing.StoredSweeps;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.node.ObjectNode;

class TrustedSweepsTest {
    @TempDir
    Path directory;

    private Invocation createInvocation() {
        var output = new PrintStream(OutputStream.nullOutputStream(), false, UTF_8);
        Map<String, String> environment =
                Map.of("XDG_CACHE_HOME", directory.toString(), "LOCALAPPDATA", directory.toString());
        return new Invocation(
                InputStream.nullInputStream(), output, output, environment, directory, false, Transport.SYSTEM);
    }

    private SweepResult store(List<ObjectNode> lines) throws IOException {
        StoredSweeps.writeLines(directory.resolve("sweep"), lines);
        return SampleLog.read(directory.resolve("sweep"), _ -> {});
    }

    /** These headers omit null fields, which their releases included in the digest. */
    @ParameterizedTest
    @CsvSource({
        "1, toy, c0c0d2bf5d4bd6dd50b434854fcdbbed7cf9596565e2fb9885887b89f6c4f411",
        "1, interrupted, 74e60884ea84f023d60c51c7646a3f60cdb79563799e3ad325ebf0028595134e",
        "2, interrupted, d771c0ae65bcba2cf32d57ada3eb858be49fa519d2ebe46248162b60b35b9705",
        "2, no-latency, 1065a85c4135f014248c0848fdd4630541112dd83e15b62c11dc7bb740c04fc6"
    })
    void keepsMarkerNameOfEarlierRelease(int format, String name, String digest) {
        Invocation invocation = createInvocation();

        TrustedSweeps.add(SampleLog.read(StoredSweeps.getDirectory(format).resolve(name), _ -> {}), invocation);

        assertThat(CacheDirectory.resolve(invocation.environment())
                        .resolve("started")
                        .resolve(digest))
                .exists();
    }

    @ParameterizedTest
    @CsvSource({"2, postRunCommand", "2, unknownField", "3, postRunCommand", "3, unknownField"})
    void rejectsHeaderWithAddedField(int format, String field) throws IOException {
        List<ObjectNode> lines =
                StoredSweeps.readLines(StoredSweeps.getDirectory(format).resolve("interrupted"));
        TrustedSweeps.add(store(lines), createInvocation());
        assertThat(TrustedSweeps.isTrusted(store(lines), createInvocation())).isTrue();

        lines.getFirst().withObject("/plan/settings").put(field, "true");

        assertThat(TrustedSweeps.isTrusted(store(lines), createInvocation())).isFalse();
    }
}
