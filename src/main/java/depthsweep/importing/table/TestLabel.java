package depthsweep.importing.table;

import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A test's name in llama-bench or llama-benchy, such as {@code tg32 @ d4096 (c2)}.
 *
 * @param tokens 0 for the context-load kinds, whose labels have no size
 * @param concurrency 0 if the label has none
 */
public record TestLabel(Kind kind, int tokens, int depth, int concurrency) {
    public enum Kind {
        PP,
        TG,
        CTX_PP,
        CTX_TG,
        /** {@code pp512+tg128}: both token counts over the total time, which is neither pp nor tg speed. */
        MIXED
    }

    private static final int MAX_LENGTH = 120;
    private static final Pattern IGNORED = Pattern.compile("\\[\\^?\\d{1,3}]|[\\h_]");
    private static final Pattern SYNTAX =
            Pattern.compile("(?:ctx(?<load>pp|tg)|(?<kind>pp|tg)(?<tokens>\\d{1,8}|\\d{1,5}k)(?<mixed>\\+tg\\d{1,8})?)"
                    + "(?:@(?:d|pp)?(?<depth>\\d{1,8}|\\d{1,5}k))?(?:\\(c(?<clients>[1-9]\\d{0,5})\\))?");

    public static @Nullable TestLabel parse(String text) {
        if (text.isEmpty() || text.length() > MAX_LENGTH || "ptcPTC".indexOf(text.charAt(0)) < 0) {
            return null;
        }
        Matcher match = SYNTAX.matcher(IGNORED.matcher(text).replaceAll("").toLowerCase(Locale.ROOT));
        if (!match.matches()) {
            return null;
        }
        Kind kind = match.group("mixed") != null ? Kind.MIXED : "pp".equals(match.group("kind")) ? Kind.PP : Kind.TG;
        if (match.group("load") != null) {
            kind = match.group("load").equals("pp") ? Kind.CTX_PP : Kind.CTX_TG;
        }
        int tokens = parseGroup(match, "tokens");
        return new TestLabel(kind, tokens, parseGroup(match, "depth"), parseGroup(match, "clients"));
    }

    /** Like {@link #parse}, but throws {@link RowParseException} instead of returning null. */
    public static TestLabel of(String text) {
        return Optional.ofNullable(parse(text))
                .orElseThrow(() -> RowParseException.forValue(text, "a test such as pp2048 or tg32 @ d4096"));
    }

    /** Returns the index of the first cell that is a label, or -1. */
    public static int findIndex(List<String> cells) {
        IntStream indexes = IntStream.range(0, cells.size());
        return indexes.filter(i -> parse(cells.get(i)) != null).findFirst().orElse(-1);
    }

    /** Parses a count from a regex group; 0 if the group did not match. */
    public static int parseGroup(Matcher match, String group) {
        return match.group(group) == null ? 0 : NumberParser.parseCount(match.group(group));
    }

    public int getClientCount() {
        return Math.max(1, concurrency);
    }

    public boolean isPrefill() {
        return kind == Kind.PP || kind == Kind.CTX_PP;
    }

    public boolean isContextLoad() {
        return kind == Kind.CTX_PP || kind == Kind.CTX_TG;
    }
}
