package depthsweep.importing.table;

import static java.util.Objects.requireNonNullElse;

import depthsweep.importing.table.InputTable.Syntax;
import depthsweep.series.Summary;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.Strings;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;

/** A table row. A missing column reads as an empty cell; an invalid cell throws {@link RowParseException}. */
public record InputRow(InputTable table, int line, List<String> cells, JsonNode json) {
    private static final Pattern SPEED_KEY = Pattern.compile("(?:/|tp|avgt)s$");

    public InputRow(InputTable table, int line, List<String> cells) {
        this(table, line, cells, MissingNode.getInstance());
    }

    public String getText(int column) {
        return column >= 0 && column < cells.size() ? cells.get(column) : "";
    }

    public String getText(String... keys) {
        return getText(table.columns.find(keys));
    }

    public String getTextOr(String defaultValue, String key) {
        return StringUtils.defaultIfEmpty(getText(key), defaultValue);
    }

    /** Parses a cell such as {@code 52.9} or {@code 52.9 ± 0.3}. */
    public @Nullable Summary parseSummary(int column) {
        return NumberParser.parseSummary(stripUnit(column), table::usesDecimalComma);
    }

    /** Parses a mean and a standard deviation from separate columns. */
    public @Nullable Summary parseSummary(String meanKey, String stdKey) {
        Double mean = parseNumber(meanKey);
        return mean == null ? null : NumberParser.createSummary(mean, parseNumber(stdKey), List.of());
    }

    /** Removes a unit suffix, but only the unit of that column. */
    private String stripUnit(int column) {
        String text = getText(column);
        if (text.isEmpty() || Character.isDigit(text.charAt(text.length() - 1))) {
            return text;
        }
        String key = table.columns.getKey(column);
        String unit = switch (StringUtils.right(key, 3)) {
            case "pct" -> "%";
            case "mib" -> "mib";
            default -> key.endsWith("ms") || key.equals("ttft") ? "ms" : StringUtils.right(key, 1);
        };
        String number = Strings.CI.removeEnd(text, unit).strip();
        return NumberParser.isNumber(number) && !SPEED_KEY.matcher(key).find() ? number : text;
    }

    public @Nullable Double parseNumber(String... keys) {
        Summary summary = parseSummary(table.columns.find(keys));
        return summary == null ? null : summary.mean();
    }

    /** Returns null for a speed of 0, which harnesses write for a phase that did not run. */
    public @Nullable Double parseSpeed(String... keys) {
        Double speed = parseNumber(keys);
        return speed == null || speed == 0 ? null : speed;
    }

    public @Nullable Integer parseCountOrNull(String... keys) {
        String text = getText(keys);
        return NumberParser.isMissing(text) ? null : NumberParser.parseCount(text);
    }

    public int parseCountOr(int defaultValue, String... keys) {
        return requireNonNullElse(parseCountOrNull(keys), defaultValue);
    }

    public int parseCount(String... keys) {
        Integer count = parseCountOrNull(keys);
        if (count == null) {
            int column = table.columns.find(keys);
            throw new RowParseException("no value for " + (column < 0 ? keys[0] : table.columns.getName(column)));
        }
        return count;
    }

    /** Returns this row, or throws if its cell count means that a value may be in the wrong column. */
    public InputRow requireAligned() {
        int width = table.columns.getCount();
        boolean overflows = cells.stream().skip(width).anyMatch(cell -> !cell.isEmpty());
        if (overflows || (cells.size() < width && table.syntax != Syntax.JSON)) {
            throw new RowParseException("the row has " + cells.size() + " cells, but the header has " + width);
        }
        return this;
    }
}
