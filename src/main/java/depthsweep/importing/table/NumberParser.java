package depthsweep.importing.table;

import depthsweep.common.NumberFormats;
import depthsweep.series.Summary;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.math.NumberUtils;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Parses numbers in the formats that tools, spreadsheets and people write. */
public final class NumberParser {
    public static final String SPEED_UNIT = "(?i:t/s|tok/s|tokens/s|tps)";

    /** Larger than any context, and small enough that sums of counts cannot overflow. */
    private static final int MAX_COUNT = 500_000_000;

    private static final double MAX_MEASUREMENT = 1e15;
    private static final int MAX_LENGTH = 80;
    private static final String NUMBER =
            "(?:\\d{1,3}(?:[\\h'’]\\d{3})+(?!\\d)|\\d|(?=[.,]\\d))[\\d.,]*+(?:[eE][-+]?\\d{1,3})?";
    private static final String UNIT = "(?:\\h*+" + SPEED_UNIT + ")?";
    /** Any separator between two numbers is taken as a ± in some encoding, unless it denotes a range or a change. */
    private static final String PLUS_MINUS = "\\h*+(?:\\+/?-|&#177;|[^\\d\\h.,()/<>=+–—→~x-]{1,10}+)\\h*+";

    private static final Pattern MEAN_AND_STD =
            Pattern.compile("(" + NUMBER + ")" + UNIT + "(?:" + PLUS_MINUS + "(" + NUMBER + "))?" + UNIT);
    private static final Pattern GROUP_SPACE = Pattern.compile("[\\h'’]");
    private static final Pattern GROUPED = Pattern.compile("[1-9]\\d{0,2}([.,])\\d{3}(?:\\1\\d{3})*");
    private static final Pattern COUNT =
            Pattern.compile("(\\d{1,3}(?:[\\h'’.,]\\d{3}){1,2}(?!\\d)|\\d{1,9})(?:[.,]0{1,2})?\\h?([kK])?");
    private static final Set<String> MISSING_VALUES = Set.of("", "-", "--", "–", "—", "n/a", "na", "null", "none");

    private NumberParser() {}

    public static boolean isMissing(String text) {
        return text.length() <= 4 && MISSING_VALUES.contains(text.toLowerCase(Locale.ROOT));
    }

    /** Returns a match whose groups are the mean and the optional standard deviation, or null. */
    private static @Nullable Matcher matchNumber(String text) {
        Matcher matcher = MEAN_AND_STD.matcher(text);
        return text.length() <= MAX_LENGTH && matcher.matches() ? matcher : null;
    }

    static boolean isNumber(String text) {
        return !text.isEmpty() && !Character.isLetter(text.charAt(0)) && matchNumber(text) != null;
    }

    public static boolean hasStdDev(String text) {
        Matcher matcher = matchNumber(text);
        return matcher != null && matcher.group(2) != null;
    }

    /** Calls {@code usesDecimalComma} only for an ambiguous number. */
    public static @Nullable Summary parseSummary(String text, BooleanSupplier usesDecimalComma) {
        if (isMissing(text)) {
            return null;
        }
        // Fast path without a regex, for the two-decimal format of nearly every cell that the tools print.
        int signIndex = text.indexOf(" ± ");
        String meanText = signIndex < 0 ? text : text.substring(0, signIndex);
        String stdText = signIndex < 0 ? "0.00" : text.substring(signIndex + " ± ".length());
        if (hasTwoDecimals(meanText) && hasTwoDecimals(stdText)) {
            return createSummary(Double.parseDouble(meanText), Double.parseDouble(stdText), List.of());
        }
        Matcher matcher = matchNumber(text);
        if (matcher == null) {
            throw RowParseException.forValue(text, "a number");
        }
        Double std = matcher.group(2) == null ? null : parseDecimal(matcher.group(2), usesDecimalComma);
        return createSummary(parseDecimal(matcher.group(1), usesDecimalComma), std, List.of());
    }

    private static boolean hasTwoDecimals(String text) {
        int pointIndex = text.length() - 3;
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            if (i == pointIndex ? c != '.' : c < '0' || c > '9') {
                return false;
            }
        }
        return pointIndex > 0 && pointIndex < 15;
    }

    /** Maps a standard deviation of 0, which other tools print for a single run, to null. */
    public static Summary createSummary(double mean, @Nullable Double std, List<Double> values) {
        return new Summary(mean, std == null || std == 0 ? null : std, values);
    }

    public static @Nullable Double parseNumber(JsonNode value) {
        Summary summary = value.isValueNode() ? parseSummary(value.asString(""), () -> false) : null;
        return summary == null ? null : summary.mean();
    }

    public static List<Double> parseNumbers(JsonNode list) {
        return list.valueStream()
                .map(NumberParser::parseNumber)
                .filter(Objects::nonNull)
                .toList();
    }

    /** Parses a token count or a concurrency; K is 1024. */
    public static int parseCount(String text) {
        Matcher matcher = COUNT.matcher(text);
        if (matcher.matches()) {
            long value = Long.parseLong(StringUtils.getDigits(matcher.group(1)))
                    * (matcher.group(2) == null ? 1 : NumberFormats.K);
            if (value <= MAX_COUNT) {
                return (int) value;
            }
        }
        throw RowParseException.forValue(text, "a count");
    }

    /** Returns 1 if {@code text} must have a decimal comma, -1 if it must have a decimal point, and otherwise 0. */
    static int getDecimalCommaVote(String text) {
        Matcher matcher = matchNumber(text);
        String mean = matcher == null ? "" : matcher.group(1);
        return GROUPED.matcher(mean).matches() ? 0 : Integer.signum(mean.lastIndexOf(',') - mean.lastIndexOf('.'));
    }

    private static double parseDecimal(String text, BooleanSupplier usesDecimalComma) {
        String digits = GROUP_SPACE.matcher(text).replaceAll("");
        int separatorIndex = Math.max(digits.lastIndexOf(','), digits.lastIndexOf('.'));
        if (separatorIndex >= 0) {
            char separator = digits.charAt(separatorIndex);
            boolean isRepeated = digits.indexOf(separator) < separatorIndex;
            String integerPart = digits.substring(0, separatorIndex);
            if (GROUPED.matcher(digits).matches()
                    && (isRepeated || (separator == ',') != usesDecimalComma.getAsBoolean())) {
                digits = digits.replace(String.valueOf(separator), "");
            } else if (!isRepeated && GROUPED.matcher(integerPart).matches()) {
                digits = StringUtils.getDigits(integerPart) + '.' + digits.substring(separatorIndex + 1);
            } else {
                digits = digits.replace(',', '.');
            }
        }
        double value = NumberUtils.toDouble(digits, Double.POSITIVE_INFINITY);
        if (value >= MAX_MEASUREMENT) {
            throw RowParseException.forValue(text, "a number");
        }
        return value;
    }
}
