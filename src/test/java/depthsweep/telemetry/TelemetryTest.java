package depthsweep.telemetry;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import depthsweep.demo.TinyModel;
import depthsweep.samplelog.entry.GpuState;
import depthsweep.samplelog.entry.HardwareMetrics;
import depthsweep.samplelog.entry.HostInfo;
import depthsweep.testing.JavaCommand;
import depthsweep.testing.RealPrograms;
import depthsweep.testing.RunningServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Isolated;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Isolated
class TelemetryTest {
    private static final String FIRST = "0, GPU-aaaa, Card A, 580.1, 24000, 20000, 3000, 90, 70, 300.5";
    private static final String SECOND = "1, GPU-bbbb, Card B, 580.1, 8000, 1000, 7000, 10, 40, 20";
    private static final Map<String, String> BOTH = Map.of("CUDA_VISIBLE_DEVICES", "GPU-aa,GPU-bb");

    @TempDir
    Path drm;

    /** Prints the rows in its argument repeatedly. */
    static final class FakeNvidiaSmi {
        public static void main(String[] args) throws InterruptedException {
            while (!System.out.checkError()) {
                System.out.println(args[0].replace(';', '\n'));
                Thread.sleep(20);
            }
        }
    }

    /** A GPU with a one-second mean of 120 W and an instant power of 690 W, which the "old" driver cannot report. */
    static final class FakeDriver {
        public static void main(String[] args) throws InterruptedException {
            boolean instant = args[1].endsWith("power.draw.instant");
            if (instant && args[0].equals("old")) {
                System.out.println("Field \"power.draw.instant\" is not a valid field to query.");
            } else {
                FakeNvidiaSmi.main(new String[] {FIRST.replace("300.5", instant ? "690" : "120")});
            }
        }
    }

    private GpuMonitor createNvidiaMonitor(String... rows) {
        return new GpuMonitor(JavaCommand.of(FakeNvidiaSmi.class, String.join(";", rows)), drm);
    }

    private GpuMonitor createMonitorWithoutNvidia() {
        return new GpuMonitor(List.of(drm.resolve("nvidia-smi").toString()), drm);
    }

    /** Retries, because a busy machine may start the fake nvidia-smi slowly. */
    private static GpuState awaitState(Telemetry telemetry) {
        return Stream.generate(() -> Optional.ofNullable(telemetry.sampleGpuState()))
                .limit(20)
                .flatMap(Optional::stream)
                .findFirst()
                .orElseThrow();
    }

    private static HardwareMetrics recordRequest(Telemetry telemetry) {
        awaitState(telemetry);
        Telemetry.Recording recording = telemetry.startRecording();
        awaitState(telemetry);
        return requireNonNull(recording.stop());
    }

    private static List<GpuSample> parseSamples(String... rows) {
        return Stream.of(rows).flatMap(row -> NvidiaSmi.parse(row).stream()).toList();
    }

    @Test
    void readsNvidiaGpus() {
        try (Telemetry telemetry = Telemetry.ofLaunched(BOTH, createNvidiaMonitor(FIRST, "a warning", SECOND))) {
            assertThat(recordRequest(telemetry)).isEqualTo(new HardwareMetrics(3000.0, 320.5, 50.0, 70.0, null));
            assertThat(awaitState(telemetry)).isEqualTo(new GpuState(21000.0, 10000.0, 320.5, 70.0));
            assertThat(requireNonNull(telemetry.awaitHostInfo()).describe()).isEqualTo("Card A + Card B");
        }
    }

    @ParameterizedTest
    @CsvSource({"new,690", "old,120"})
    void usesInstantPowerIfSupported(String driver, double watts) {
        var gpus = new GpuMonitor(JavaCommand.of(FakeDriver.class, driver), drm);
        try (Telemetry telemetry = Telemetry.ofLaunched(Map.of(), gpus)) {
            assertThat(recordRequest(telemetry).meanPowerW()).isEqualTo(watts);
        }
    }

    @Test
    void omitsSumIfAnyGpuLacksValue() {
        List<GpuSample> gpus =
                parseSamples(FIRST, "1, GPU-bbbb, Card B, 580.1, [N/A], [N/A], [N/A], 10, 80, [Not Supported]");
        assertThat(GpuAggregator.aggregateState(gpus)).isEqualTo(new GpuState(null, null, null, 80.0));
    }

    @ParameterizedTest
    @CsvSource({
        "GPU-bb,FASTEST_FIRST,1",
        "1,PCI_BUS_ID,1",
        "1,FASTEST_FIRST,01",
        "MIG-x,PCI_BUS_ID,01",
        "-1,PCI_BUS_ID,''"
    })
    void appliesVisibleDevicesIfUnambiguous(String devices, String order, String indexes) {
        List<GpuSample> visible = NvidiaSmi.filterVisible(
                Map.of("CUDA_VISIBLE_DEVICES", devices, "CUDA_DEVICE_ORDER", order), parseSamples(FIRST, SECOND));
        assertThat(visible.stream().map(gpu -> "" + gpu.index()).collect(Collectors.joining()))
                .isEqualTo(indexes);
    }

    @Test
    void readsAmdCardAndIgnoresIntegratedGpu() throws IOException {
        Map<String, Long> files = Map.of(
                "card0/device/mem_info_vram_total",
                512L << 20,
                "card1/device/mem_info_vram_total",
                16384L << 20,
                "card1/device/mem_info_vram_used",
                4096L << 20,
                "card1/device/gpu_busy_percent",
                97L,
                "card1/device/hwmon/hwmon3/temp1_input",
                61500L,
                "card1/device/hwmon/hwmon3/power1_input",
                212_000_000L);
        for (Map.Entry<String, Long> file : files.entrySet()) {
            Files.createDirectories(drm.resolve(file.getKey()).getParent());
            Files.writeString(drm.resolve(file.getKey()), file.getValue() + "\n");
        }
        try (Telemetry telemetry = Telemetry.ofLaunched(Map.of(), createMonitorWithoutNvidia())) {
            assertThat(recordRequest(telemetry)).isEqualTo(new HardwareMetrics(12288.0, 212.0, 97.0, 61.5, null));
        }
    }

    @Test
    void reportsOnlyMemoryForLocalServerWithoutGpu() throws IOException, InterruptedException {
        try (RunningServer server =
                        RunningServer.startLlama(drm, RealPrograms.getModelFile(TinyModel.Layout.DENSE), "-c 512");
                Telemetry telemetry = Telemetry.ofRunning(URI.create(server.url()), createMonitorWithoutNvidia())) {
            HostInfo hostInfo = requireNonNull(telemetry.awaitHostInfo());
            assertThat(hostInfo.cores()).isPositive();
            assertThat(hostInfo.gpus()).isEmpty();
            assertThat(telemetry.sampleGpuState()).isNull();
            HardwareMetrics metrics = requireNonNull(telemetry.startRecording().stop());
            assertThat(metrics.residentMib()).isGreaterThan(10);
            assertThat(metrics.meanPowerW()).isNull();
        }
    }

    @Test
    void reportsNothingForRemoteAddress() {
        // An address reserved for documentation, and only compared with this machine's own.
        assertReportsNothing("http://192.0.2.1:8080");
    }

    /** Listens on a port, like the local end of a tunnel, with the process name in its argument. */
    static final class FakeTunnel {
        public static void main(String[] args) throws IOException {
            Files.writeString(Path.of("/proc/self/comm"), args[0]);
            try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
                System.out.println(socket.getLocalPort());
                System.in.readAllBytes();
            }
        }
    }

    @ParameterizedTest
    @CsvSource({"ssh", "my-relay", "ollama-proxy", "llama-swap", "docker-proxy"})
    @EnabledOnOs(OS.LINUX)
    void reportsNothingForTunnel(String programName) throws IOException {
        Process tunnel = new ProcessBuilder(JavaCommand.of(FakeTunnel.class, programName)).start();
        try {
            assertReportsNothing("http://127.0.0.1:"
                    + Integer.parseInt(tunnel.inputReader(UTF_8).readLine()));
        } finally {
            tunnel.destroy();
        }
    }

    private void assertReportsNothing(String url) {
        try (Telemetry telemetry = Telemetry.ofRunning(URI.create(url), createNvidiaMonitor(FIRST))) {
            assertThat(telemetry.awaitHostInfo()).isNull();
            assertThat(telemetry.sampleGpuState()).isNull();
            assertThat(telemetry.startRecording().stop()).isNull();
        }
    }
}
