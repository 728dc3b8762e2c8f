package depthsweep.telemetry;

import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.WeakHashMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Samples the GPUs on a background thread: NVIDIA's if there are any, or else AMD's. */
final class GpuMonitor implements AutoCloseable {
    /** nvidia-smi prints one row per GPU, and the GPU count is unknown during the first round. */
    private static final Duration FIRST_ROUND_TIMEOUT = Duration.ofMillis(40);

    private final Map<Integer, GpuSample> latest = new TreeMap<>();
    private final Map<Object, List<GpuSample>> recordings = new WeakHashMap<>();
    private final Thread thread;
    private @Nullable NvidiaSmi nvidia;
    private long receivedCount;
    private boolean isStopped;

    GpuMonitor(List<String> nvidiaSmi, Path drm) {
        thread = Thread.ofPlatform().daemon().name("gpu-monitor").unstarted(() -> run(nvidiaSmi, drm));
    }

    void start() {
        thread.start();
    }

    private void run(List<String> nvidiaSmi, Path drm) {
        try {
            if (NvidiaSmi.POWER_FIELDS.stream().noneMatch(power -> streamNvidia(nvidiaSmi, power))) {
                AmdSysfs amd = new AmdSysfs(drm);
                for (List<GpuSample> round = amd.read(); !round.isEmpty(); round = amd.read()) {
                    round.forEach(this::accept);
                    Thread.sleep(GpuSample.INTERVAL);
                }
            }
        } catch (InterruptedException _) {
            // Closed.
        } finally {
            stop();
        }
    }

    /** Returns true if there is an NVIDIA GPU. */
    private boolean streamNvidia(List<String> command, String powerField) {
        try (NvidiaSmi program = new NvidiaSmi(command, powerField)) {
            if (registerProcess(program)) {
                program.stream(this::accept);
            }
        } catch (IOException _) {
            // Most machines have no nvidia-smi.
        }
        return !getLatestSamples().isEmpty();
    }

    private synchronized boolean registerProcess(NvidiaSmi program) {
        nvidia = program;
        return !isStopped;
    }

    private synchronized void accept(GpuSample sample) {
        latest.put(sample.index(), sample);
        recordings.values().forEach(recording -> recording.add(sample));
        receivedCount++;
        notifyAll();
    }

    private synchronized void stop() {
        isStopped = true;
        if (nvidia != null) {
            nvidia.close();
        }
        notifyAll();
    }

    /** Returns each GPU's latest sample, regardless of its age. */
    synchronized List<GpuSample> getLatestSamples() {
        return List.copyOf(latest.values());
    }

    /** Returns one sample per GPU that arrives after this call, or an empty list on timeout. */
    synchronized List<GpuSample> awaitNextSamples(Duration timeout) throws InterruptedException {
        boolean isFirstRound = latest.isEmpty();
        if (!awaitSampleCount(receivedCount + Math.max(1, latest.size()), timeout)) {
            return List.of();
        }
        if (isFirstRound) {
            awaitSampleCount(Long.MAX_VALUE, FIRST_ROUND_TIMEOUT);
        }
        return getLatestSamples();
    }

    private synchronized boolean awaitSampleCount(long count, Duration timeout) throws InterruptedException {
        long deadline = System.nanoTime() + timeout.toNanos();
        while (receivedCount < count && !isStopped && deadline - System.nanoTime() > 0) {
            TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
        }
        return receivedCount >= count;
    }

    /** Records samples until {@code owner} stops the recording or is garbage collected, as after a failed request. */
    synchronized void startRecording(Object owner) {
        recordings.put(owner, new ArrayList<>());
    }

    synchronized List<GpuSample> stopRecording(Object owner) {
        return requireNonNullElse(recordings.remove(owner), List.of());
    }

    @Override
    public void close() {
        stop();
        thread.interrupt();
    }
}
