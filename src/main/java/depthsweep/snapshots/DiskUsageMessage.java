package depthsweep.snapshots;

import depthsweep.common.NumberFormats;
import java.util.List;

/** Formats the notice of how much disk space a sweep's snapshots need. */
final class DiskUsageMessage {
    private DiskUsageMessage() {}

    /**
     * @param plannedSizes the size in bytes of each file to be saved, in order
     * @param retainsAll true if no file will replace another; a sliding window is detectable only in a deep file
     */
    static String format(List<Long> plannedSizes, boolean retainsAll, long savedBytes, long freeBytes) {
        String saved = formatSize(savedBytes) + " is already saved";
        if (plannedSizes.isEmpty()) {
            return "Snapshots need no more disk space; " + saved + ".";
        }
        String total = formatSize(sum(plannedSizes));
        String required = retainsAll || plannedSizes.size() == 1
                ? "up to " + total + " of disk"
                : formatSize(plannedSizes.getLast()) + " of disk, "
                        + formatSize(sum(plannedSizes.subList(plannedSizes.size() - 2, plannedSizes.size())))
                        + " during a replacement (with a sliding window, under " + total + " in total)";
        return "Snapshots need " + required + "; " + (savedBytes > 0 ? saved + " and " : "") + formatSize(freeBytes)
                + " is free.";
    }

    private static long sum(List<Long> sizes) {
        return sizes.stream().mapToLong(Long::longValue).sum();
    }

    static String formatSize(long bytes) {
        double mib = bytes / (double) (1 << 20);
        return NumberFormats.formatFixed(mib < 1024 ? mib : mib / 1024, 1) + (mib < 1024 ? " MiB" : " GiB");
    }
}
