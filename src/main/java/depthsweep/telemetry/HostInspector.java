package depthsweep.telemetry;

import depthsweep.common.NumberFormats;
import depthsweep.samplelog.entry.HostInfo;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import oshi.SystemInfo;
import oshi.hardware.CentralProcessor;
import oshi.hardware.HardwareAbstractionLayer;
import oshi.software.os.OSProcess;
import oshi.software.os.OperatingSystem;

/** Inspects this machine and its processes through OSHI. The first call loads native code and is slow. */
final class HostInspector {
    private static final long MIB = (long) NumberFormats.K * NumberFormats.K;
    private static final SystemInfo SYSTEM = new SystemInfo();

    private HostInspector() {}

    static OperatingSystem getOperatingSystem() {
        return SYSTEM.getOperatingSystem();
    }

    static HostInfo describe() {
        HardwareAbstractionLayer hardware = SYSTEM.getHardware();
        CentralProcessor processor = hardware.getProcessor();
        String cpu = processor.getProcessorIdentifier().getName().strip();
        long ramBytes = hardware.getMemory().getTotal();
        OperatingSystem os = getOperatingSystem();
        String osName = (os.getFamily() + " " + os.getVersionInfo().getVersion()).strip();
        // A container may be limited to fewer cores than the processor has.
        int allowedCores = Runtime.getRuntime().availableProcessors();
        int cores = Math.min(processor.getPhysicalProcessorCount(), allowedCores);
        boolean isCpuKnown = !cpu.isEmpty() && !cpu.equalsIgnoreCase("unknown");
        return new HostInfo(osName, isCpuKnown ? cpu : null, cores, ramBytes > 0 ? ramBytes / MIB : null, List.of());
    }

    static Optional<OSProcess> findProcess(long pid) {
        return Optional.ofNullable(getOperatingSystem().getProcess((int) pid));
    }

    /** Returns the sum over {@code root} and its descendants. */
    static @Nullable Double readResidentMib(ProcessHandle root) {
        if (!root.isAlive()) {
            return null;
        }
        long bytes = Stream.concat(Stream.of(root), root.descendants())
                .flatMap(member -> findProcess(member.pid()).stream())
                .mapToLong(OSProcess::getResidentMemory)
                .sum();
        return bytes > 0 ? (double) bytes / MIB : null;
    }
}
