package depthsweep.samplelog;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ByteLineReaderTest {
    @ParameterizedTest
    @ValueSource(strings = {"", "\n"})
    void readsLinesAcrossBuffersWithOptionalFinalNewline(String terminator) throws IOException {
        String bufferSizedLine = "a".repeat(65_535);
        String multiBufferLine = "é".repeat(100_000);
        String text = String.join("\n", bufferSizedLine, "", multiBufferLine, "last") + terminator;
        var reader = new ByteLineReader(new ByteArrayInputStream(text.getBytes(UTF_8)));

        assertThat(reader.readLines(3))
                .map(line -> new String(line, UTF_8))
                .containsExactly(bufferSizedLine, "", multiBufferLine);
        assertThat(reader.readLines(3)).map(line -> new String(line, UTF_8)).containsExactly("last");
        assertThat(reader.readLine()).isNull();
    }
}
