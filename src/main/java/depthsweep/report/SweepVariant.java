package depthsweep.report;

import static depthsweep.redact.PathRedactor.removeDirectories;
import static java.util.Objects.requireNonNullElse;

import depthsweep.common.FileNames;
import depthsweep.metrics.SweepResult;
import depthsweep.metrics.VariantNotes;
import depthsweep.metrics.VariantResult;
import depthsweep.report.text.NoteFormatter;
import depthsweep.samplelog.entry.SessionInfo;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** One variant of a sweep. Its full table has details that its series lacks. */
public record SweepVariant(SweepResult sweep, VariantResult result) {
    /** Returns a mutable map in plan order. */
    public static Map<String, SweepVariant> mapByName(SweepResult sweep) {
        Map<String, SweepVariant> variants = new LinkedHashMap<>();
        sweep.getVariants().forEach(result -> variants.put(result.getName(), new SweepVariant(sweep, result)));
        return variants;
    }

    /** Returns the configured name, or else the server's, without any directory. */
    public static String getModelName(VariantResult result) {
        SessionInfo session = result.getSession();
        String reportedName = session == null ? "unknown" : session.server().model();
        return FileNames.stripDirectory(requireNonNullElse(result.getVariant().model(), reportedName));
    }

    /** Returns the variant's notes without directory names. */
    public List<String> formatNotes() {
        return VariantNotes.findAll(result).stream()
                .map(note -> removeDirectories(NoteFormatter.format(note)))
                .toList();
    }
}
