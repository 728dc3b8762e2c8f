package depthsweep.plan.parse;

import static depthsweep.common.NumberFormats.K;
import static depthsweep.common.NumberFormats.formatTokens;
import static java.util.Objects.requireNonNullElse;

import depthsweep.plan.Depth;
import java.math.BigDecimal;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/** Parses sizes and lists of them: numbers, with K for 1024 and M for 1024K, and the ranges A-B+STEP and A-B*FACTOR. */
final class SizeParser {
    static final int MAX_TOKENS = 16 * K * K;
    private static final int MAX_COUNT = 4096;

    /** Rejects a leading zero or a fraction without a suffix: 4,096 and 4.096 have a thousands separator. */
    private static final Pattern NUMBER = Pattern.compile("(?i)(0|[1-9]\\d{0,17})|(\\d{1,9}(?:\\.\\d{1,9})?)([KM])");

    private static final Pattern RANGE = Pattern.compile("([^-+*]+)-([^-+*]+)(?:([+*])([^-+*]+))?");

    private SizeParser() {}

    static int parseSize(String text, int min, int max, OptionValue option) {
        Matcher number = NUMBER.matcher(text);
        if (!number.matches()) {
            throw option.createError(OptionValue.quote(text) + " is not an integer of " + min
                    + " or more. Write it like 8, 4096 or 4K, with no thousands separator.");
        }
        int unit = number.group(3) == null ? 1 : number.group(3).equalsIgnoreCase("K") ? K : K * K;
        BigDecimal value = new BigDecimal(requireNonNullElse(number.group(2), text)).multiply(BigDecimal.valueOf(unit));
        boolean isInteger = value.stripTrailingZeros().scale() <= 0;
        boolean isValid = isInteger && value.doubleValue() >= min && value.doubleValue() <= max;
        option.require(isValid, text + " must be an integer from " + min + " to " + formatTokens(max) + ".");
        return value.intValueExact();
    }

    /** Ascending and distinct. A size that is also listed individually is not marked as part of a range. */
    static List<Depth> parseList(OptionValue option, int min, int max) {
        Map<Integer, Depth> sizes = new TreeMap<>();
        for (String item : new LinkedHashSet<>(option.splitItems())) {
            Matcher range = RANGE.matcher(item);
            if (range.matches()) {
                expandRange(range, min, max, option).forEach(size -> sizes.putIfAbsent(size, new Depth(size, true)));
            } else {
                int size = parseSize(item, min, max, option);
                sizes.put(size, new Depth(size, false));
            }
            option.require(sizes.size() <= MAX_COUNT, "over the limit of " + MAX_COUNT + " values. Use a larger step.");
        }
        return List.copyOf(sizes.values());
    }

    private static IntStream expandRange(Matcher range, int min, int max, OptionValue option) {
        String text = range.group();
        int from = parseSize(range.group(1), min, max, option);
        int to = parseSize(range.group(2), min, max, option);
        String subject = "the range " + text;
        option.require(range.group(3) != null, subject + " needs a step, as in " + text + "+4K or 1K-64K*2.");
        option.require(from <= to, subject + " is descending. Put the smaller number first.");
        DoubleStream sizes;
        if (range.group(3).equals("+")) {
            option.require(!range.group(4).equals("0"), subject + " needs a step above 0, as in 0-256K+4K.");
            int step = parseSize(range.group(4), 1, max, option);
            sizes = DoubleStream.iterate(from, size -> size + step);
        } else {
            double factor = option.withWords(List.of(range.group(4))).parseDecimal(max);
            String problem = " needs a start above 0 and a factor of at least 1.01, as in 0 1K-256K*2.";
            option.require(from > 0 && factor >= 1.01, subject + problem);
            sizes = DoubleStream.iterate(from, size -> size * factor);
        }
        return sizes.map(Math::rint)
                .takeWhile(size -> size <= to)
                .limit(MAX_COUNT + 1)
                .mapToInt(size -> (int) size);
    }
}
