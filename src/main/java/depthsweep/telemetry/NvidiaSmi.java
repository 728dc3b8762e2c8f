package depthsweep.telemetry;

import static java.nio.charset.StandardCharsets.UTF_8;

import depthsweep.samplelog.entry.HostInfo;
import java.io.BufferedReader;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads NVIDIA GPUs from one long-running nvidia-smi, since each start of the program loads the driver. */
final class NvidiaSmi implements AutoCloseable {
    private static final String FIELDS =
            "index,uuid,name,driver_version,memory.total,memory.used,memory.free,utilization.gpu,temperature.gpu";
    private static final int CELL_COUNT = FIELDS.split(",", -1).length + 1;

    /**
     * In order of preference. Since Ampere, power.draw is a one-second mean, which is longer than a fast probe. A
     * driver rejects the whole query if it does not support a field.
     */
    static final List<String> POWER_FIELDS = List.of("power.draw.instant", "power.draw");

    private final Process process;

    /** @throws IOException if the program does not exist */
    NvidiaSmi(List<String> program, String powerField) throws IOException {
        List<String> command = new ArrayList<>(program);
        command.add("--query-gpu=" + FIELDS + "," + powerField);
        command.addAll(List.of("--format=csv,noheader,nounits", "-lms", Long.toString(GpuSample.INTERVAL.toMillis())));
        process = new ProcessBuilder(command).redirectError(Redirect.DISCARD).start();
    }

    /** Returns when the process exits. */
    void stream(Consumer<GpuSample> sink) throws IOException {
        try (BufferedReader rows = process.inputReader(UTF_8)) {
            for (String row = rows.readLine(); row != null; row = rows.readLine()) {
                parse(row).ifPresent(sink);
            }
        }
    }

    static Optional<GpuSample> parse(String row) {
        String[] cells = row.strip().split("\\s*,\\s*", -1);
        if (cells.length != CELL_COUNT || !cells[0].matches("\\d{1,4}")) {
            return Optional.empty();
        }
        String driver = cells[3].matches("[\\d.]+") ? cells[3] : null;
        int index = Integer.parseInt(cells[0]);
        @Nullable Double[] values = Stream.of(cells).map(GpuSample::parseNumber).toArray(Double[]::new);
        var card = new HostInfo.Gpu(cells[2], values[4], driver);
        return Optional.of(new GpuSample(index, cells[1], card, values[5], values[6], values[7], values[8], values[9]));
    }

    /**
     * Returns the GPUs that {@code CUDA_VISIBLE_DEVICES} selects, or all if that is ambiguous. CUDA orders GPUs fastest
     * first, so its indexes match the bus order only with {@code PCI_BUS_ID} or identical cards.
     */
    static List<GpuSample> filterVisible(Map<String, String> environment, List<GpuSample> gpus) {
        String visibleDevices = environment.get("CUDA_VISIBLE_DEVICES");
        if (visibleDevices == null || gpus.stream().anyMatch(gpu -> !gpu.uuid().startsWith("GPU-"))) {
            return gpus;
        }
        if (visibleDevices.isBlank() || visibleDevices.startsWith("-")) {
            return List.of();
        }
        boolean isBusOrder = "PCI_BUS_ID".equals(environment.get("CUDA_DEVICE_ORDER"))
                || gpus.stream().map(GpuSample::card).distinct().count() == 1;
        List<String> ids = List.of(visibleDevices.strip().split("\\s*,\\s*"));
        Predicate<GpuSample> byIndex = gpu -> isBusOrder && ids.contains(Integer.toString(gpu.index()));
        Predicate<GpuSample> byUuid = gpu ->
                ids.stream().anyMatch(id -> id.startsWith("GPU-") && gpu.uuid().startsWith(id));
        List<GpuSample> visible = gpus.stream().filter(byIndex.or(byUuid)).toList();
        return visible.size() == ids.size() ? visible : gpus;
    }

    @Override
    public void close() {
        process.toHandle().destroyForcibly();
    }
}
