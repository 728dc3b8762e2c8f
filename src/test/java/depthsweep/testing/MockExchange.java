package depthsweep.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.Arrays;
import java.util.Map;
import java.util.stream.IntStream;
import tools.jackson.databind.json.JsonMapper;

/** Carries the mock's response to the client, over a socket or in simulation. Writes throw once the client disconnects. */
interface MockExchange {
    /** The names in {@code headers} are in lower case. */
    record HttpMessage(String path, Map<String, String> headers, byte[] body) {}

    void writeResponse(int status, Map<String, String> headers, byte[] body) throws IOException;

    void startStream() throws IOException;

    void writeChunk(byte[] bytes) throws IOException;

    void endStream() throws IOException;

    /** A {@code body} that is not a string is sent as JSON. */
    default void respond(int status, String serverHeader, Object body) throws IOException {
        String text = body instanceof String plain ? plain : JsonMapper.shared().writeValueAsString(body);
        writeResponse(status, Map.of("Server", serverHeader, "Retry-After", "0"), text.getBytes(UTF_8));
    }

    /** If {@code split} is true, writes two chunks, split inside a multi-byte character if there is one. */
    default void writeChunk(String text, boolean split) throws IOException {
        byte[] bytes = text.getBytes(UTF_8);
        int splitIndex = split
                ? IntStream.range(1, bytes.length)
                        .filter(i -> bytes[i - 1] < 0)
                        .findFirst()
                        .orElse(bytes.length - 1)
                : 0;
        if (splitIndex > 0) {
            writeChunk(Arrays.copyOf(bytes, splitIndex));
        }
        writeChunk(Arrays.copyOfRange(bytes, splitIndex, bytes.length));
    }
}
