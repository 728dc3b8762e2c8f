package depthsweep.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.Socket;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;

/** One HTTP/1.1 connection, implemented directly so that the mock controls every byte and its timing. */
final class MockHttpConnection implements MockExchange {
    private final InputStream in;
    private final OutputStream out;

    MockHttpConnection(Socket socket) throws IOException {
        socket.setTcpNoDelay(true);
        in = new BufferedInputStream(socket.getInputStream());
        out = socket.getOutputStream();
    }

    /** Throws if the client has closed the connection. */
    HttpMessage readRequest() throws IOException {
        String path = readLine().split("[ ?]")[1];
        Map<String, String> headers = new HashMap<>();
        for (String line = readLine(); !line.isEmpty(); line = readLine()) {
            String[] header = line.split(":", 2);
            headers.put(header[0].toLowerCase(Locale.ROOT), header[1].strip());
        }
        return new HttpMessage(
                path, headers, in.readNBytes(Integer.parseInt(headers.getOrDefault("content-length", "0"))));
    }

    private String readLine() throws IOException {
        var line = new StringBuilder();
        for (int next = in.read(); next != '\n'; next = in.read()) {
            if (next < 0) {
                throw new IOException("closed");
            }
            line.append((char) next);
        }
        return line.toString().strip();
    }

    @Override
    public void writeResponse(int status, Map<String, String> headers, byte[] body) throws IOException {
        var head = new StringBuilder("HTTP/1.1 " + status + " -\r\n");
        headers.forEach(
                (name, value) -> head.append(name).append(": ").append(value).append("\r\n"));
        write(head + "Content-Length: " + body.length + "\r\n\r\n", body, "");
    }

    @Override
    public void startStream() throws IOException {
        write(
                "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n",
                new byte[0],
                "");
    }

    @Override
    public void writeChunk(byte[] bytes) throws IOException {
        write(Integer.toHexString(bytes.length) + "\r\n", bytes, "\r\n");
    }

    @Override
    public void endStream() throws IOException {
        writeChunk(new byte[0]);
    }

    /** Uses a single write, so that the parts arrive together. */
    private void write(String prefix, byte[] payload, String suffix) throws IOException {
        var buffer = new ByteArrayOutputStream();
        buffer.writeBytes(prefix.getBytes(UTF_8));
        buffer.writeBytes(payload);
        buffer.writeBytes(suffix.getBytes(UTF_8));
        buffer.writeTo(out);
    }
}
