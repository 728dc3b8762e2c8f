package depthsweep.engine.event;

import depthsweep.samplelog.entry.SampleId;
import depthsweep.samplelog.entry.SampleLogEntry.VariantEntry;
import depthsweep.samplelog.entry.SessionInfo;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Something that happened during a sweep. Stream events and notices can arrive on any thread. */
public sealed interface SweepEvent {
    /** Sample log entries of one variant, to be stored in one write. */
    record EntriesAppended(String variant, List<? extends VariantEntry> entries) implements SweepEvent {}

    record SessionOpened(SessionInfo session) implements SweepEvent {}

    record SessionClosed(String variant) implements SweepEvent {}

    /** Its sample follows in an {@link EntriesAppended}. */
    record RequestStarted(SampleId id) implements SweepEvent {}

    record ResponseStarted(SampleId id, long micros) implements SweepEvent {}

    /** {@code tokenCount} is null if the server reports no running count. */
    record OutputReceived(
            SampleId id, long micros, String text, @Nullable Integer tokenCount) implements SweepEvent {}

    record DepthCompleted(String variant, int depth, int concurrency) implements SweepEvent {}

    record Notice(String variant, String message) implements SweepEvent {}
}
