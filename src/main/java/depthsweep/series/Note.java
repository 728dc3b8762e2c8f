package depthsweep.series;

import depthsweep.samplelog.entry.FidelityResult.FidelityWarning;
import depthsweep.samplelog.entry.VariantEnd;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A note that applies to a whole series. Lists of depths are in ascending order. */
public sealed interface Note {
    /** Stored in a sample log, or produced by an import. */
    record Text(String text) implements Note {}

    /** The server reports no cached token count. {@code flag} would make it report one. */
    record InferredCacheUse(boolean fromTiming, @Nullable String flag) implements Note {}

    record NoPrefixCache() implements Note {}

    record ContextLimit(int lastDepth, int contextSize) implements Note {}

    record SnapshotsDisabled() implements Note {}

    record SnapshotsRestored(List<Integer> depths) implements Note {}

    record OverheadIncluded() implements Note {}

    record ServerTimed(long probeCount) implements Note {}

    /** A {@code change} of -0.05 means that tg was 5% slower at the end of the sweep. */
    record Drift(int depth, double change) implements Note {}

    record Unfinished(boolean started) implements Note {}

    record Ended(
            VariantEnd.Outcome outcome,
            @Nullable Integer depth,
            @Nullable String reason) implements Note {}

    record FidelityNeedsSingleClient() implements Note {}

    /** {@code depths} is empty if the warning applies to all depths. */
    record Fidelity(FidelityWarning warning, List<Integer> depths) implements Note {}

    record Cells(CellWarning warning, List<Integer> depths) implements Note {}

    static List<Note> ofTexts(List<String> texts) {
        return texts.stream().<Note>map(Text::new).toList();
    }
}
