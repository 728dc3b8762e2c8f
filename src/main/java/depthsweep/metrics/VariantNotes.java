package depthsweep.metrics;

import static java.util.Objects.requireNonNullElse;

import depthsweep.plan.LatencyMode;
import depthsweep.plan.Settings;
import depthsweep.samplelog.entry.FidelityResult;
import depthsweep.samplelog.entry.FidelityResult.FidelityWarning;
import depthsweep.samplelog.entry.Sample;
import depthsweep.samplelog.entry.SessionInfo;
import depthsweep.samplelog.entry.VariantEnd;
import depthsweep.series.Note;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/** Finds the notes that apply to all of a variant's metrics. */
public final class VariantNotes {
    private VariantNotes() {}

    public static List<Note> findAll(VariantResult result) {
        Settings settings = result.getSettings();
        List<Note> notes = new ArrayList<>();
        SessionInfo session = result.getSession();
        if (session != null) {
            addSessionNotes(session, settings, notes);
        }
        addSampleNotes(result.getSamples(), settings, notes);
        VariantResult.Drift drift = result.computeDrift();
        if (drift != null && drift.isSignificant()) {
            notes.add(new Note.Drift(drift.depth(), drift.change()));
        }
        VariantEnd end = result.getEnd();
        if (end == null) {
            notes.add(new Note.Unfinished(session != null));
        } else if (end.outcome() != VariantEnd.Outcome.COMPLETE) {
            String firstLine =
                    requireNonNullElse(end.reason(), "").lines().findFirst().orElse(null);
            notes.add(new Note.Ended(end.outcome(), end.depth(), firstLine));
        }
        if (settings.fidelity() && !settings.grid().concurrency().contains(1)) {
            notes.add(new Note.FidelityNeedsSingleClient());
        } else {
            addFidelityNotes(result.listFidelityResults(), notes);
        }
        return notes;
    }

    private static void addSessionNotes(SessionInfo session, Settings settings, List<Note> notes) {
        if (session.startup() != null) {
            notes.addAll(Note.ofTexts(session.startup().kvWarnings()));
        }
        notes.addAll(Note.ofTexts(session.notes()));
        String flag = session.server().cachedCountFlag();
        switch (session.cacheVerification()) {
            case METRICS -> notes.add(new Note.InferredCacheUse(false, flag));
            case TIMING -> notes.add(new Note.InferredCacheUse(true, flag));
            case NO_CACHE -> notes.add(new Note.NoPrefixCache());
            case REPORTED, COLD_BY_REQUEST -> {}
        }
        List<Integer> depths = session.depths();
        Integer contextSize = session.server().contextSize();
        if (contextSize != null && !depths.isEmpty() && depths.getLast() < settings.findMaxDepth()) {
            notes.add(new Note.ContextLimit(depths.getLast(), contextSize));
        }
    }

    private static void addSampleNotes(List<Sample> samples, Settings settings, List<Note> notes) {
        Set<Integer> restoredDepths = new TreeSet<>();
        int serverTimedCount = 0;
        boolean hasOverhead = false;
        for (Sample sample : samples) {
            if (sample.role() == Sample.Role.RESTORE) {
                restoredDepths.add(sample.testCase().depth());
            } else if (sample.role() == Sample.Role.PROBE && RequestMetrics.isServerTimed(sample)) {
                serverTimedCount++;
            }
            hasOverhead |= sample.timing().overhead() != null;
        }
        if (settings.cache().snapshots() != null && settings.fidelity()) {
            notes.add(new Note.SnapshotsDisabled());
        } else if (!restoredDepths.isEmpty()) {
            notes.add(new Note.SnapshotsRestored(List.copyOf(restoredDepths)));
        }
        if (hasOverhead && settings.execution().latencyMode() == LatencyMode.NONE) {
            notes.add(new Note.OverheadIncluded());
        }
        if (serverTimedCount > 0) {
            notes.add(new Note.ServerTimed(serverTimedCount));
        }
    }

    private static void addFidelityNotes(List<FidelityResult> results, List<Note> notes) {
        Map<FidelityWarning, List<Integer>> depthsByWarning = new LinkedHashMap<>();
        for (FidelityResult result : results) {
            for (FidelityWarning warning : result.warnings()) {
                depthsByWarning.computeIfAbsent(warning, _ -> new ArrayList<>()).add(result.depth());
            }
        }
        depthsByWarning.forEach((warning, depths) ->
                notes.add(new Note.Fidelity(warning, warning.code().isDepthSpecific() ? depths : List.of())));
    }
}
