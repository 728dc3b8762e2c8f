package depthsweep.analysis;

import java.util.List;
import java.util.stream.IntStream;

/** Selects the depths to show when not all of them fit. */
public final class Downsampler {
    private Downsampler() {}

    /** Returns at most {@code maxCount} evenly spaced elements, including the first and the last. */
    public static <T> List<T> selectEvenly(List<T> elements, int maxCount) {
        int count = Math.min(elements.size(), maxCount);
        return IntStream.range(0, count)
                .mapToObj(i -> elements.get((int) ((long) i * (elements.size() - 1) / Math.max(1, count - 1))))
                .toList();
    }
}
