package depthsweep.testing;

import depthsweep.common.Clock;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** The mock server in real time, on a loopback port. Prefer {@link SimulatedServer} unless a test needs sockets. */
public final class MockServer implements AutoCloseable {
    /**
     * A generation request that the server accepted.
     *
     * @param startDelayMs from its arrival to the start of its prefill: overhead, upload and queueing
     */
    public record RecordedRequest(
            JsonNode body,
            int[] prompt,
            int cachedTokens,
            int maxTokens,
            long arrivalUnixMicros,
            double startDelayMs) {}

    private final MockServerConfig config;
    private final MockBackend backend;
    private final ServerSocket listener;
    private final Set<Socket> connections = ConcurrentHashMap.newKeySet();

    public MockServer(MockServerConfig config) throws IOException {
        this.config = config;
        backend = new MockBackend(config, Clock.SYSTEM);
        listener = new ServerSocket(0, 256, InetAddress.getLoopbackAddress());
        Thread.ofPlatform().daemon().start(this::accept);
    }

    /**
     * For benchmarks: takes {@code field=value} for any field of {@link MockServerConfig}, prints its URL, and serves
     * until stdin is closed.
     */
    public static void main(String[] arguments) throws IOException {
        ObjectNode fields = JsonMapper.shared().createObjectNode();
        Arrays.stream(arguments).map(argument -> argument.split("=", 2)).forEach(pair -> fields.put(pair[0], pair[1]));
        try (var server = new MockServer(JsonMapper.shared().treeToValue(fields, MockServerConfig.class))) {
            server.disableRecording();
            System.out.println(server.getUrl());
            System.in.transferTo(OutputStream.nullOutputStream());
        }
    }

    /** For long sweeps, whose prompts would not fit in memory. */
    public void disableRecording() {
        backend.disableRecording();
    }

    public String getUrl() {
        return "http://127.0.0.1:" + listener.getLocalPort();
    }

    public List<RecordedRequest> getRequests() {
        return backend.getRequests();
    }

    /** Returns the mean decode speed as a fraction of the configured one: below 1 if the server could not keep up. */
    public double getAchievedSpeedFraction() {
        return backend.getAchievedSpeedFraction();
    }

    private void accept() {
        try {
            while (true) {
                Socket socket = listener.accept();
                connections.add(socket);
                Thread.ofPlatform().daemon().start(() -> serve(socket));
            }
        } catch (IOException _) {
            // The listener was closed.
        }
    }

    private void serve(Socket socket) {
        try (socket) {
            var connection = new MockHttpConnection(socket);
            do {
                backend.respond(connection, connection.readRequest());
            } while (!config.closesIdleConnections);
        } catch (IOException | InterruptedException _) {
            // The client disconnected, or an injected fault closed the connection.
        } finally {
            connections.remove(socket);
        }
    }

    @Override
    public void close() throws IOException {
        listener.close();
        for (Socket connection : connections) {
            connection.close();
        }
    }
}
