package depthsweep.engine.schedule;

import depthsweep.samplelog.entry.Sample;

/** What a scheduler needs to know about a task beyond the entries that it stored. */
public sealed interface TaskOutcome {
    /** {@code prefillMsPerToken} is from the warm-up. */
    record Opened(double prefillMsPerToken) implements TaskOutcome {}

    record Completed() implements TaskOutcome {}

    /** No attempt was usable. {@code isRecoverable} is false if a longer prompt could only fail in the same way. */
    record Failed(Sample lastSample, boolean isRecoverable) implements TaskOutcome {}
}
