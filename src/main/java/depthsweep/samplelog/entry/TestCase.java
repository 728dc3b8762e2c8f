package depthsweep.samplelog.entry;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.Comparator;

/** One combination of a sweep's parameters, with the requested sizes. */
public record TestCase(
        @JsonProperty("depth") int depth,
        @JsonProperty("pp") int pp,
        @JsonProperty("tg") int tg,
        @JsonProperty("concurrency") int concurrency) {
    /** llama-benchy's order of rows. */
    public static final Comparator<TestCase> ROW_ORDER = Comparator.comparingInt(TestCase::depth)
            .thenComparingInt(TestCase::pp)
            .thenComparingInt(TestCase::tg)
            .thenComparingInt(TestCase::concurrency);
}
