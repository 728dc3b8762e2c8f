package depthsweep.telemetry;

import depthsweep.common.NumberFormats;
import depthsweep.samplelog.entry.HostInfo;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/** Reads AMD GPUs from the sysfs files of Linux's amdgpu driver. */
final class AmdSysfs {
    private static final double MIB = NumberFormats.K * NumberFormats.K;
    /** An integrated GPU has at most this much dedicated memory, unless it is configured for compute. */
    private static final double MAX_INTEGRATED_MIB = 2048;

    private record Card(Path device, Path sensors, HostInfo.Gpu description, boolean isIntegrated) {}

    private final List<Card> cards = new ArrayList<>();

    /** @param drm normally {@code /sys/class/drm} */
    AmdSysfs(Path drm) {
        for (Path entry : listEntries(drm, "card\\d+")) {
            Path device = entry.resolve("device");
            Double vramMib = readNumber(device, "mem_info_vram_total", MIB);
            if (vramMib != null) {
                String fallbackName = ("AMD GPU " + readText(device, "device")).strip();
                String name = StringUtils.defaultIfEmpty(readText(device, "product_name"), fallbackName);
                List<Path> sensors = listEntries(device.resolve("hwmon"), "hwmon\\d+");
                boolean isIntegrated = vramMib <= MAX_INTEGRATED_MIB;
                var description = new HostInfo.Gpu(name, readMemoryMib(device, isIntegrated, "total"), null);
                cards.add(new Card(device, sensors.isEmpty() ? device : sensors.getFirst(), description, isIntegrated));
            }
        }
        // Ignore an integrated GPU beside a discrete one, since it would always have the least free memory.
        if (!cards.stream().allMatch(Card::isIntegrated)) {
            cards.removeIf(Card::isIntegrated);
        }
    }

    List<GpuSample> read() {
        return IntStream.range(0, cards.size()).mapToObj(this::read).toList();
    }

    private GpuSample read(int index) {
        Card card = cards.get(index);
        Double usedMib = readMemoryMib(card.device(), card.isIntegrated(), "used");
        Double totalMib = card.description().vramMib();
        Double freeMib = totalMib == null || usedMib == null ? null : totalMib - usedMib;
        Double utilization = readNumber(card.device(), "gpu_busy_percent", 1);
        Double temperature = readNumber(card.sensors(), "temp1_input", 1e3);
        Double meanPower = readNumber(card.sensors(), "power1_average", 1e6);
        Double power = meanPower != null ? meanPower : readNumber(card.sensors(), "power1_input", 1e6);
        return new GpuSample(index, "", card.description(), usedMib, freeMib, utilization, temperature, power);
    }

    /** An integrated GPU stores most of a model in shared system memory, which the driver calls GTT. */
    private static @Nullable Double readMemoryMib(Path device, boolean isIntegrated, String suffix) {
        Double vramMib = readNumber(device, "mem_info_vram_" + suffix, MIB);
        Double gttMib = isIntegrated ? readNumber(device, "mem_info_gtt_" + suffix, MIB) : Double.valueOf(0);
        return vramMib == null || gttMib == null ? null : vramMib + gttMib;
    }

    private static @Nullable Double readNumber(Path directory, String name, double divisor) {
        Double value = GpuSample.parseNumber(readText(directory, name));
        return value == null ? null : value / divisor;
    }

    private static String readText(Path directory, String name) {
        try {
            return Files.readString(directory.resolve(name)).strip();
        } catch (IOException _) {
            return "";
        }
    }

    private static List<Path> listEntries(Path directory, String namePattern) {
        try (Stream<Path> entries = Files.list(directory).sorted()) {
            return entries.filter(entry -> entry.getFileName().toString().matches(namePattern))
                    .toList();
        } catch (IOException _) {
            return List.of();
        }
    }
}
