package depthsweep.samplelog.entry;

import com.fasterxml.jackson.annotation.JsonTypeInfo;

/**
 * One line of a sample log. The names in the Jackson annotations are the stored format (docs/formats.md), and a
 * component that is not {@code @Nullable} is required.
 */
@JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "type")
public sealed interface SampleLogEntry permits SweepHeader, FormatUpgrade, SampleLogEntry.VariantEntry {

    /** A line that belongs to one variant of the plan. */
    sealed interface VariantEntry extends SampleLogEntry
            permits ProcessStart, SessionInfo, Sample, FidelityResult, VariantEnd {
        String variant();
    }
}
