package depthsweep.engine.schedule;

import depthsweep.metrics.RunAttempts;
import depthsweep.metrics.RunIndex;
import depthsweep.metrics.VariantResult;
import depthsweep.plan.Variant;
import depthsweep.samplelog.entry.FidelityResult;
import depthsweep.samplelog.entry.ProcessStart;
import depthsweep.samplelog.entry.Sample;
import depthsweep.samplelog.entry.SampleLogEntry.VariantEntry;
import depthsweep.samplelog.entry.SessionInfo;
import depthsweep.samplelog.entry.VariantEnd;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The fold of one variant's entries. */
public final class VariantState {
    public final int index;
    public final Variant variant;

    /** The entries from before this command. */
    public final VariantResult stored;

    private final List<Sample> samples = new ArrayList<>();
    private final RunIndex runs = new RunIndex(List.of());
    private final List<SessionInfo> sessions = new ArrayList<>();
    private final List<FidelityResult> fidelityResults = new ArrayList<>();
    private @Nullable VariantEnd end;

    VariantState(int index, Variant variant, VariantResult stored) {
        this.index = index;
        this.variant = variant;
        this.stored = stored;
        // getSamples() has the faults that this release detects in an older one's samples.
        Iterator<Sample> revalidated = stored.getSamples().iterator();
        stored.getEntries(VariantEntry.class)
                .forEach(entry -> apply(entry instanceof Sample ? revalidated.next() : entry));
    }

    void apply(VariantEntry entry) {
        end = null;
        switch (entry) {
            case Sample sample -> {
                samples.add(sample);
                runs.add(sample);
            }
            case SessionInfo session -> sessions.add(session);
            case FidelityResult result -> fidelityResults.add(result);
            case VariantEnd variantEnd -> end = variantEnd;
            case ProcessStart _ -> {}
        }
    }

    public List<Sample> getSamples() {
        return Collections.unmodifiableList(samples);
    }

    public RunAttempts getRuns(MeasurementTask task) {
        return runs.getRuns(task.kind().getRole(), task.testCase());
    }

    /** The latest session, of which there must be one. */
    public SessionInfo getSession() {
        return sessions.getLast();
    }

    /** The latest session that samples can be compared with; null if there are none. */
    public @Nullable SessionInfo findComparableSession() {
        return sessions.isEmpty() || samples.isEmpty() ? null : sessions.getLast();
    }

    /** The index of the latest session. */
    public int getLaunch() {
        return sessions.size() - 1;
    }

    public FidelityHistory getFidelityHistory() {
        return new FidelityHistory(
                List.copyOf(fidelityResults),
                FidelityHistory.selectDepths(getSession().depths()));
    }

    /** Null unless it is the latest entry. */
    @Nullable
    VariantEnd getEnd() {
        return end;
    }
}
