package depthsweep.report.text;

import static depthsweep.common.NumberFormats.formatDepths;
import static depthsweep.report.text.ValueFormatter.formatBaseline;
import static depthsweep.report.text.ValueFormatter.formatName;
import static depthsweep.report.text.ValueFormatter.shortenText;
import static java.util.stream.Collectors.joining;

import depthsweep.analysis.ComparabilityChecker;
import depthsweep.analysis.Comparison;
import depthsweep.analysis.Mismatch;
import depthsweep.series.Note;
import depthsweep.series.Series;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;

/** The wording of the findings, warnings and series notes that follow a comparison's headline. */
public final class ComparisonNotes {
    private ComparisonNotes() {}

    public static List<String> formatAll(Comparison comparison) {
        List<String> lines = new ArrayList<>(new FindingFormatter(comparison).formatDetails());
        lines.addAll(formatWarnings(comparison));
        Map<Note, Set<String>> namesByNote = new LinkedHashMap<>();
        for (Series series : comparison.series()) {
            for (Note note : series.notes()) {
                namesByNote.computeIfAbsent(note, _ -> new LinkedHashSet<>()).add(series.name());
            }
        }
        namesByNote.forEach((note, names) -> {
            boolean appliesToAll = names.size() == comparison.series().size() && names.size() > 2;
            lines.add((appliesToAll ? "All series" : joinNames(names)) + ": " + NoteFormatter.format(note));
        });
        return lines;
    }

    public static List<String> formatWarnings(Comparison comparison) {
        return ComparabilityChecker.findAll(comparison).stream()
                .map(mismatch -> switch (mismatch) {
                    case Mismatch.DifferentValues values -> "Warning: " + format(values);
                    case Mismatch.NotComparable series -> "Warning: " + format(series, formatBaseline(comparison));
                })
                .toList();
    }

    private static String format(Mismatch.DifferentValues mismatch) {
        String condition = switch (mismatch.condition()) {
            case MODEL -> "model";
            case HARDWARE -> "hardware";
            case PP_SIZE -> "prompt probe size";
            case TG_SIZE -> "generation probe size";
            case TEMPERATURE -> "sampling temperature";
            case CONTEXT -> "allocated context";
        };
        var text = new StringJoiner("; ", "The runs differ in " + condition + ": ", ".");
        mismatch.namesByValue().forEach((value, names) -> {
            String label = value instanceof Mismatch.NumberedModel(var name, var number)
                    ? name + " with weights " + number
                    : value.toString();
            text.add(shortenText(label, 100) + (names.equals(List.of(value)) ? "" : " (" + joinNames(names) + ")"));
        });
        return text.toString();
    }

    private static String format(Mismatch.NotComparable mismatch, String baseline) {
        String name = formatName(mismatch.name());
        String pair = name + " and " + baseline;
        String noKl = name + " has no KL or top-1 value against " + baseline;
        return switch (mismatch.reason()) {
            case COLD_VERSUS_CACHED -> pair + " have no prefill ratio: one was measured cold and the other at depth.";
            case NO_SHARED_CONTEXT -> pair + " have no ratio: they share no context at the same concurrency.";
            case NO_BASELINE_DISTRIBUTIONS ->
                noKl + ", which has no stored distributions. Sweep it with --fidelity, or choose another --baseline.";
            case MODEL -> noKl + ": the models differ.";
            case WEIGHTS -> noKl + ": the model names match, but the fingerprints of their weights differ.";
            case TEXT -> noKl + ": the texts differ. Sweep both with the same --seed, --corpus and --prompts.";
            case TOKENS ->
                noKl + " at " + formatDepths(mismatch.depths())
                        + ": the tokens or positions differ. Use the same server type, --depth and --pp.";
            case NO_SHARED_DEPTH -> noKl + ": the positions differ, as no depth is shared. Use the same --depth.";
            case UNVERIFIED_WEIGHTS ->
                "The KL and top-1 values of " + name + " are unverified: no weights digest confirms that it used the"
                        + " same weights as " + baseline + ".";
        };
    }

    private static String joinNames(Collection<String> names) {
        return names.stream().map(ValueFormatter::formatName).collect(joining(", "));
    }
}
