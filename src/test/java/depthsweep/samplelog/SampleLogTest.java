package depthsweep.samplelog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.fail;

import depthsweep.common.UserException;
import depthsweep.metrics.SweepResult;
import depthsweep.plan.Plan;
import depthsweep.plan.parse.OptionKey;
import depthsweep.redact.SweepRedactor;
import depthsweep.samplelog.entry.SweepHeader;
import depthsweep.testing.StoredSweeps;
import depthsweep.testing.TestPlans;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.node.ObjectNode;

class SampleLogTest {
    @TempDir
    Path directory;

    private static List<ObjectNode> readInterruptedSweep(int format) {
        return new ArrayList<>(
                StoredSweeps.readLines(StoredSweeps.getDirectory(format).resolve("interrupted")));
    }

    private SweepResult read(List<ObjectNode> lines) throws IOException {
        StoredSweeps.writeLines(directory, lines);
        return SampleLog.read(directory, message -> fail(message));
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void derivesLaunchFromVariantsOwnSessions(int format) throws IOException {
        List<ObjectNode> template = readInterruptedSweep(format);
        ObjectNode session = template.get(1);
        ObjectNode sample = template.get(2);
        ObjectNode otherSession = session.deepCopy().put("variant", "other");
        ObjectNode upgrade = session.objectNode().put("type", "upgrade").put("format", 3);
        ObjectNode currentSample = sample.deepCopy().put("launch", 7).put("round", 4);

        SweepResult sweep = read(List.of(
                template.getFirst(),
                session,
                sample,
                otherSession,
                sample,
                session,
                sample,
                upgrade,
                session,
                currentSample));

        assertThat(sweep.getVariants().getFirst().getSamples())
                .map(stored -> stored.id().launch() + "/" + stored.id().round())
                .containsExactly("0/0", "0/0", "1/0", "7/4");
    }

    @ParameterizedTest
    @ValueSource(strings = {"variant", "launch", "round", "run", "counts", "faults"})
    void skipsSampleWithoutRequiredField(String field) throws IOException {
        List<ObjectNode> lines = readInterruptedSweep(SweepHeader.CURRENT_FORMAT);
        lines.get(2).remove(field);
        StoredSweeps.writeLines(directory, lines.subList(0, 4));
        List<String> messages = new ArrayList<>();

        assertThat(SampleLog.read(directory, messages::add)
                        .getVariants()
                        .getFirst()
                        .getSamples())
                .hasSize(1);
        assertThat(messages).singleElement().asString().contains("line 3");
    }

    @Test
    void rejectsHeaderOfNewerFormatWhateverItsFields() {
        List<ObjectNode> lines = readInterruptedSweep(SweepHeader.CURRENT_FORMAT);
        lines.getFirst().put("format", SweepHeader.CURRENT_FORMAT + 1).remove("plan");

        assertThatThrownBy(() -> read(lines))
                .isInstanceOf(UserException.class)
                .hasMessageContaining("is in format " + (SweepHeader.CURRENT_FORMAT + 1));
    }

    @Test
    void preservesJsonTypesOfExtraBody() {
        Plan plan = TestPlans.of(Map.of(
                OptionKey.EXTRA_BODY,
                "{\"top_p\": 0.9, \"seed\": 4294967295, \"grammar\": null, \"stop\": [1, 1e-7]}"));
        var header = new SweepHeader(
                SweepHeader.CURRENT_FORMAT,
                "1",
                Instant.EPOCH,
                "x",
                SweepRedactor.of(plan, Map.of()).getStorablePlan());
        SampleLog.create(directory, header, text -> text).close();

        assertThat(SampleLog.read(directory, message -> fail(message))
                        .getHeader()
                        .plan())
                .isEqualTo(plan);
    }
}
