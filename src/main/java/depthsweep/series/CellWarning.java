package depthsweep.series;

import depthsweep.samplelog.entry.Fault;
import depthsweep.samplelog.entry.OutputStats;

/** A warning about one table row. Equal warnings share a footnote. */
public sealed interface CellWarning {

    /** Some runs have no valid sample. If {@code allRuns}, the metric is omitted. */
    record InvalidRuns(Fault fault, boolean allRuns) implements CellWarning {}

    record Retried(Fault fault) implements CellWarning {}

    /** Without a cached token count, an unexpected prefill time causes a retry but does not prove a fault. */
    record Rechecked() implements CellWarning {}

    record PartialCacheHit() implements CellWarning {}

    record DerivedPrefill(boolean available) implements CellWarning {}

    /** A run paused or was much slower than the others, and was repeated. */
    record Stall(boolean replaced) implements CellWarning {}

    record SlowRun() implements CellWarning {}

    record NoPeak() implements CellWarning {}

    record NoTotal() implements CellWarning {}

    record QueuedRequests() implements CellWarning {}

    record RepetitiveOutput() implements CellWarning {}

    record DegenerateOutput(OutputStats.OutputClass outputClass) implements CellWarning {}
}
