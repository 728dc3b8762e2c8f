package depthsweep.samplelog.entry;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonTypeName;

/** Appended when a sample log of an earlier format is resumed: the following lines are in {@code format}. */
@JsonTypeName("upgrade")
public record FormatUpgrade(@JsonProperty("format") int format) implements SampleLogEntry {}
