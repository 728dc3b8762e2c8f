package depthsweep.telemetry;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import oshi.software.os.InternetProtocolStats;
import oshi.software.os.InternetProtocolStats.IPConnection;
import oshi.software.os.InternetProtocolStats.TcpState;
import oshi.software.os.OSProcess;

/** Finds the process that serves a URL, given positive evidence that it runs the model on this machine. */
final class ServerProcessLocator {
    /** Executable names, and the scripts or modules of a Python interpreter. */
    private static final Pattern SERVER_PROGRAM = Pattern.compile(
            "llama|llama-server|llamafile|ollama|koboldcpp|lm[ -]studio|llmster|(vllm|sglang|mlx_lm|llama_cpp)([.:].*)?");

    /** Memory mappings that identify an inference engine under any other name. */
    private static final Pattern ENGINE_MAPPING = Pattern.compile("\\.gguf$|/lib(ggml|llama)[^/]*\\.so");

    private static final Map<String, Integer> DEFAULT_PORTS =
            Map.of("ollama", 11434, "llama-server", 8080, "vllm", 8000);

    private ServerProcessLocator() {}

    static Optional<LocalProcess> findProcess(URI url) throws IOException {
        InetAddress address = InetAddress.getByName(requireNonNull(url.getHost()));
        boolean isLocal = address.isLoopbackAddress() || address.isAnyLocalAddress();
        if (!isLocal && NetworkInterface.getByInetAddress(address) == null) {
            return Optional.empty();
        }
        int defaultPort = "https".equals(url.getScheme()) ? 443 : 80;
        int port = url.getPort() < 0 ? defaultPort : url.getPort();
        InternetProtocolStats network = HostInspector.getOperatingSystem().getInternetProtocolStats();
        List<IPConnection> listeners = network.getConnections().stream()
                .filter(socket -> socket.getState() == TcpState.LISTEN && socket.getLocalPort() == port)
                .filter(socket -> acceptsAddress(socket.getLocalAddress(), address))
                .toList();
        if (listeners.isEmpty()) {
            return Optional.empty();
        }
        List<OSProcess> owners = listeners.stream()
                .filter(socket -> socket.getowningProcessId() > 0)
                .flatMap(socket -> HostInspector.findProcess(socket.getowningProcessId()).stream())
                .toList();
        // The system hides the owner of another user's socket, and a container's port is owned by docker-proxy.
        Optional<OSProcess> server = owners.stream().allMatch(ServerProcessLocator::isDockerProxy)
                ? findByArguments(Integer.toString(port))
                : owners.stream().findFirst().filter(_ -> owners.stream().allMatch(ServerProcessLocator::runsModel));
        return server.flatMap(process -> ProcessHandle.of(process.getProcessID())
                .map(handle -> new LocalProcess(
                        handle,
                        process.getArguments(),
                        process.getEnvironmentVariables(),
                        process.getCurrentWorkingDirectory())));
    }

    private static boolean acceptsAddress(byte[] boundAddress, InetAddress address) {
        return address.isAnyLocalAddress()
                || boundAddress.length != address.getAddress().length
                || Arrays.equals(boundAddress, new byte[boundAddress.length])
                || Arrays.equals(boundAddress, address.getAddress());
    }

    /** llama-swap can also proxy to other machines, so only a child that runs a model counts. */
    private static boolean runsModel(OSProcess process) {
        if (getProgramName(process).equals("llama-swap")) {
            return ProcessHandle.of(process.getProcessID()).stream()
                    .flatMap(ProcessHandle::descendants)
                    .flatMap(child -> HostInspector.findProcess(child.pid()).stream())
                    .anyMatch(ServerProcessLocator::runsModel);
        }
        return isServerProgram(process) || mapsEngine(process);
    }

    private static boolean isServerProgram(OSProcess process) {
        return SERVER_PROGRAM.matcher(getProgramName(process)).matches();
    }

    private static boolean mapsEngine(OSProcess process) {
        try (Stream<String> mappings = Files.lines(Path.of("/proc/" + process.getProcessID() + "/maps"), ISO_8859_1)) {
            return mappings.anyMatch(ENGINE_MAPPING.asPredicate());
        } catch (IOException _) {
            return false;
        }
    }

    private static Optional<OSProcess> findByArguments(String hostPort) {
        List<OSProcess> processes = HostInspector.getOperatingSystem().getProcesses();
        String serverPort = processes.stream()
                .filter(ServerProcessLocator::isDockerProxy)
                .filter(proxy -> getOption(proxy, "-host-port").equals(Optional.of(hostPort)))
                .flatMap(proxy -> getOption(proxy, "-container-port").stream())
                .findFirst()
                .orElse(hostPort);
        return processes.stream()
                .filter(ServerProcessLocator::isServerProgram)
                .filter(process -> !process.getArguments().contains("run"))
                .filter(process -> serverPort.equals(getOption(process, "--port")
                        .orElse(Objects.toString(DEFAULT_PORTS.get(getProgramName(process))))))
                .findFirst();
    }

    private static boolean isDockerProxy(OSProcess process) {
        return process.getName().equals("docker-proxy");
    }

    private static Optional<String> getOption(OSProcess process, String name) {
        Stream<String> fromOption = process.getArguments().stream().dropWhile(argument -> !argument.equals(name));
        return fromOption.skip(1).findFirst();
    }

    private static String getProgramName(OSProcess process) {
        String name = normalizeName(process.getName());
        if (!name.matches("python[\\d.]*")) {
            return name;
        }
        Stream<String> operands = process.getArguments().stream().skip(1).filter(argument -> !argument.startsWith("-"));
        return normalizeName(operands.findFirst().orElse(name));
    }

    private static String normalizeName(String path) {
        return path.toLowerCase(Locale.ROOT).replaceAll("^.*[/\\\\]|\\.exe$", "");
    }
}
