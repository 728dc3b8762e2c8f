package depthsweep.samplelog.entry;

import com.fasterxml.jackson.annotation.JsonProperty;
import org.apache.commons.lang3.Validate;

/**
 * Identifies a request within a sweep. All indices are 0-based.
 *
 * @param launch the index of the preceding {@link SessionInfo} among the variant's
 * @param round the pass over the plan; each has its own run indices
 * @param attempt a later attempt at a run replaces an earlier one
 */
public record SampleId(
        @JsonProperty("variant") String variant,
        @JsonProperty("launch") int launch,
        @JsonProperty("round") int round,
        @JsonProperty("role") Sample.Role role,
        @JsonProperty("spot") TestCase testCase,
        @JsonProperty("run") int run,
        @JsonProperty("attempt") int attempt,
        @JsonProperty("client") int client) {

    public SampleId {
        boolean hasValidSizes = testCase.depth() >= 0 && testCase.pp() > 0 && testCase.tg() > 0;
        Validate.isTrue(hasValidSizes, "testCase has a size out of range: %s", testCase);
        Validate.inclusiveBetween(0, testCase.concurrency() - 1L, client);
    }

    public SampleId withLaunch(int newLaunch) {
        return new SampleId(variant, newLaunch, round, role, testCase, run, attempt, client);
    }
}
