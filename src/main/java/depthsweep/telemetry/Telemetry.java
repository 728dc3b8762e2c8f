package depthsweep.telemetry;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import depthsweep.samplelog.entry.GpuState;
import depthsweep.samplelog.entry.HardwareMetrics;
import depthsweep.samplelog.entry.HostInfo;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Hardware metrics of a server that runs on this machine. No method throws: an unreadable value is null. The factories
 * return immediately; {@link #awaitHostInfo} waits for the slow initialization, so call it before timing anything.
 */
public final class Telemetry implements AutoCloseable {
    private static final Duration HOST_INFO_TIMEOUT = Duration.ofSeconds(10);
    /** nvidia-smi's first row can take this long while the driver initializes. */
    private static final Duration GPU_SAMPLE_TIMEOUT = Duration.ofMillis(1500);

    private static final Duration RESIDENT_TTL = Duration.ofSeconds(1);

    private final GpuMonitor gpuMonitor;
    /** The host without its GPUs; null for a remote server. */
    private final CompletableFuture<@Nullable HostInfo> hostInfo = new CompletableFuture<>();

    private volatile boolean isLocal;
    private volatile Map<String, String> serverEnvironment;
    private volatile @Nullable ProcessHandle server;
    private volatile @Nullable LocalProcess localProcess;
    private volatile @Nullable URI baseUrl;
    private @Nullable Double residentMib;
    private @Nullable Long residentReadNanos;

    private Telemetry(GpuMonitor gpuMonitor, Map<String, String> serverEnvironment) {
        this.gpuMonitor = gpuMonitor;
        this.serverEnvironment = serverEnvironment;
    }

    /** For a server that is about to be launched. {@code addedEnvironment} may select its GPUs. */
    public static Telemetry ofLaunched(Map<String, String> addedEnvironment) {
        return ofLaunched(addedEnvironment, createGpuMonitor());
    }

    static Telemetry ofLaunched(Map<String, String> addedEnvironment, GpuMonitor gpuMonitor) {
        Map<String, String> environment = new HashMap<>(System.getenv());
        environment.putAll(addedEnvironment);
        Telemetry telemetry = new Telemetry(gpuMonitor, environment);
        telemetry.startGpuMonitor();
        telemetry.startHostInspection(() -> true);
        return telemetry;
    }

    /** For a running server. All values are null unless the server is on this machine. */
    public static Telemetry ofRunning(URI baseUrl) {
        return ofRunning(baseUrl, createGpuMonitor());
    }

    static Telemetry ofRunning(URI baseUrl, GpuMonitor gpuMonitor) {
        Telemetry telemetry = new Telemetry(gpuMonitor, Map.of());
        telemetry.startHostInspection(() -> telemetry.locateProcess(baseUrl));
        return telemetry;
    }

    private static GpuMonitor createGpuMonitor() {
        return new GpuMonitor(List.of("nvidia-smi"), Path.of("/sys/class/drm"));
    }

    /** Returns the server's process if it is on this machine. Call {@link #awaitHostInfo} first, for the lookup. */
    public @Nullable LocalProcess getLocalProcess() {
        return localProcess;
    }

    /** Looks up the process that serves {@code url}, and returns whether the server is on this machine. */
    public boolean locateProcess(URI url) {
        baseUrl = url;
        LocalProcess process =
                tryRead(() -> ServerProcessLocator.findProcess(url).orElse(null));
        if (process != null) {
            localProcess = process;
            serverEnvironment = process.environment().isEmpty() ? serverEnvironment : process.environment();
            ProcessHandle watched = server;
            if (watched == null || !watched.isAlive()) {
                watch(process.handle());
            }
        }
        return process != null;
    }

    /** Repeats {@link #locateProcess} after a restart. */
    public boolean relocateProcess() {
        return locateProcess(requireNonNull(baseUrl));
    }

    private void startGpuMonitor() {
        if (!isLocal) {
            isLocal = true;
            gpuMonitor.start();
        }
    }

    private void startHostInspection(BooleanSupplier localityCheck) {
        Thread.ofPlatform().daemon().name("host-inspection").start(() -> {
            if (localityCheck.getAsBoolean()) {
                startGpuMonitor();
            }
            hostInfo.complete(isLocal ? tryRead(HostInspector::describe) : null);
        });
    }

    /** OSHI uses native code and OS-specific files, so it can throw any exception. */
    private static <T> @Nullable T tryRead(Callable<@Nullable T> reader) {
        try {
            return reader.call();
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
            return null;
        } catch (Exception | LinkageError _) {
            return null;
        }
    }

    /** Sets the process whose resident memory is read. */
    public synchronized void watch(ProcessHandle server) {
        this.server = server;
        residentReadNanos = null;
    }

    public @Nullable HostInfo awaitHostInfo() {
        HostInfo host = awaitHostInspection();
        if (host == null) {
            return null;
        }
        List<GpuSample> latest = gpuMonitor.getLatestSamples();
        List<GpuSample> visible = filterVisible(latest.isEmpty() ? awaitGpuSamples() : latest);
        List<HostInfo.Gpu> gpus = visible.stream().map(GpuSample::card).toList();
        return new HostInfo(host.os(), host.cpu(), host.cores(), host.ramMib(), gpus);
    }

    /** Waits for the next sample of the server's GPUs, if it has any. */
    public @Nullable GpuState sampleGpuState() {
        boolean isAvailable = isLocal || awaitHostInspection() != null;
        return isAvailable ? GpuAggregator.aggregateState(filterVisible(awaitGpuSamples())) : null;
    }

    private @Nullable HostInfo awaitHostInspection() {
        return tryRead(() -> hostInfo.get(HOST_INFO_TIMEOUT.toSeconds(), TimeUnit.SECONDS));
    }

    private List<GpuSample> awaitGpuSamples() {
        return requireNonNullElse(tryRead(() -> gpuMonitor.awaitNextSamples(GPU_SAMPLE_TIMEOUT)), List.of());
    }

    private List<GpuSample> filterVisible(List<GpuSample> samples) {
        return NvidiaSmi.filterVisible(serverEnvironment, samples);
    }

    public Recording startRecording() {
        Recording recording = new Recording();
        gpuMonitor.startRecording(recording);
        return recording;
    }

    /** Called between requests, and cached for a second because it scans the process table. */
    private synchronized @Nullable Double readResidentMib() {
        ProcessHandle process = server;
        boolean isStale = residentReadNanos == null || System.nanoTime() - residentReadNanos > RESIDENT_TTL.toNanos();
        if (process != null && isStale) {
            residentMib = tryRead(() -> HostInspector.readResidentMib(process));
            residentReadNanos = System.nanoTime();
        }
        return residentMib;
    }

    @Override
    public void close() {
        gpuMonitor.close();
    }

    /** Records the samples during one request. */
    public final class Recording {
        private Recording() {}

        /** A request that falls between two samples has no GPU metrics. */
        public @Nullable HardwareMetrics stop() {
            List<GpuSample> samples = new ArrayList<>(gpuMonitor.stopRecording(this));
            List<GpuSample> gpus = filterVisible(gpuMonitor.getLatestSamples());
            samples.removeIf(sample -> gpus.stream().noneMatch(gpu -> gpu.index() == sample.index()));
            boolean hasAllGpus =
                    samples.stream().map(GpuSample::index).distinct().count() == gpus.size();
            return GpuAggregator.aggregateMetrics(hasAllGpus ? samples : List.of(), readResidentMib());
        }
    }
}
