package depthsweep.samplelog.entry;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonTypeName;
import depthsweep.common.StoredNames;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The results of the fidelity probes at one depth. {@code warnings} qualify a result or explain a null one. */
@JsonTypeName("quality")
public record FidelityResult(
        @JsonProperty("variant") String variant,
        @JsonProperty("depth") int depth,
        @JsonProperty("distributions") @Nullable Distributions distributions,
        @JsonProperty("recall") @Nullable Recall recall,
        @JsonProperty("remarks") List<FidelityWarning> warnings)
        implements SampleLogEntry.VariantEntry {

    /**
     * Next-token distributions at consecutive positions of a passage that follows the prefix.
     *
     * @param textDigest identifies the corpus
     * @param promptDigest identifies every token or character sent, the positions, and how tokens are identified
     * @param repeats the first few positions, measured a second time
     */
    public record Distributions(
            @JsonProperty("textDigest") String textDigest,
            @JsonProperty("promptDigest") String promptDigest,
            @JsonProperty("positions") List<TopLogprobs> positions,
            @JsonProperty("repeats") List<TopLogprobs> repeats) {

        public Distributions {
            positions = List.copyOf(positions);
            repeats = List.copyOf(repeats);
        }
    }

    /** The answers about inserted facts. {@code reasoned} is true if reasoning was enabled for each. */
    public record Recall(
            @JsonProperty("reasoned") boolean reasoned,
            @JsonProperty("answers") List<Answer> answers) {
        public Recall {
            answers = List.copyOf(answers);
        }

        public List<Boolean> listOutcomes() {
            return answers.stream().map(Answer::recalled).toList();
        }
    }

    public record Answer(
            @JsonProperty("place") FactPosition position,
            @JsonProperty("recalled") boolean recalled) {}

    /** The third of the prefix that contains a fact. */
    public enum FactPosition {
        @JsonProperty("EARLY")
        EARLY,
        @JsonProperty("MIDDLE")
        MIDDLE,
        @JsonProperty("LATE")
        LATE;

        public String getId() {
            return StoredNames.getId(this);
        }
    }

    /** {@code detail} is the server's message or the relevant counts. */
    public record FidelityWarning(
            @JsonProperty("kind") WarningCode code,
            @JsonProperty("detail") @Nullable String detail) {}

    public enum WarningCode {
        @JsonProperty("NO_LOGPROBS")
        NO_LOGPROBS,
        @JsonProperty("NONCE")
        NONCE,
        @JsonProperty("COLD")
        COLD,
        @JsonProperty("REPLY_OPENINGS")
        REPLY_OPENINGS,
        @JsonProperty("NO_TEMPLATE")
        NO_TEMPLATE,
        @JsonProperty("UNABLE")
        UNABLE,
        @JsonProperty("STILL_REASONING")
        STILL_REASONING,
        @JsonProperty("DISTANCE_FAILED")
        DISTANCE_FAILED,
        @JsonProperty("RECALL_FAILED")
        RECALL_FAILED,
        @JsonProperty("GAVE_UP")
        GAVE_UP;

        /** Whether the warning applies only to the depth that it is stored with. */
        public boolean isDepthSpecific() {
            return this == STILL_REASONING || this == DISTANCE_FAILED || this == RECALL_FAILED;
        }
    }

    public FidelityResult {
        warnings = List.copyOf(warnings);
    }

    public boolean hasWarning(WarningCode code) {
        return warnings.stream().anyMatch(warning -> warning.code() == code);
    }
}
