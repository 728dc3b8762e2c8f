package depthsweep.common;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.List;
import java.util.stream.Collectors;

/** Locale-independent number formatting. */
public final class NumberFormats {
    public static final int K = 1024;

    private NumberFormats() {}

    public static String formatFixed(double value, int decimals) {
        // Equivalent to String.format, which is too slow for a table of many thousand rows.
        if (!Double.isFinite(value)) {
            return Double.toString(value);
        }
        BigDecimal rounded = BigDecimal.valueOf(value).setScale(decimals, RoundingMode.HALF_UP);
        return rounded.toPlainString();
    }

    /** Formats a nonzero multiple of 1024 with a K suffix, as in 252K, and any other count as an integer. */
    public static String formatTokens(long count) {
        return count != 0 && count % K == 0 ? count / K + "K" : Long.toString(count);
    }

    /** Formats ascending {@code depths} as a list, or as a count and a range if there are more than 4. */
    public static String formatDepths(List<Integer> depths) {
        return depths.size() > 4
                ? formatDepthRange(depths)
                : "depth " + depths.stream().map(NumberFormats::formatTokens).collect(Collectors.joining(", "));
    }

    /** Formats ascending {@code depths} as "65 depths from 0 to 256K", or a single one as "depth 4K". */
    public static String formatDepthRange(List<Integer> depths) {
        String prefix = depths.size() + " depths from " + formatTokens(depths.getFirst()) + " to ";
        return (depths.size() == 1 ? "depth " : prefix) + formatTokens(depths.getLast());
    }
}
