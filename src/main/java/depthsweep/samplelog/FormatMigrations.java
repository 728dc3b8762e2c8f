package depthsweep.samplelog;

import depthsweep.samplelog.entry.Sample;
import depthsweep.samplelog.entry.SampleLogEntry;
import depthsweep.samplelog.entry.SessionInfo;
import depthsweep.samplelog.entry.SweepHeader;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import tools.jackson.databind.node.ObjectNode;

/** Converts a line of an earlier sample log format to the current one, in memory. The file is never rewritten. */
final class FormatMigrations {
    /** The element at index {@code i} converts format {@code i + 1} to {@code i + 2}. */
    private static final List<Consumer<ObjectNode>> STEPS =
            List.of(FormatMigrations::migrateFormat1, FormatMigrations::migrateFormat2);

    private FormatMigrations() {}

    static ObjectNode migrate(ObjectNode line, int format) {
        STEPS.subList(format - 1, SweepHeader.CURRENT_FORMAT - 1).forEach(step -> step.accept(line));
        return line;
    }

    /** Format 1 inferred {@code processed} from timing, and could store more than {@code prompt}. */
    private static void migrateFormat1(ObjectNode line) {
        if (line.path("counts") instanceof ObjectNode counts
                && counts.path("processed").asLong(0) > counts.path("prompt").asLong(0)) {
            counts.remove("processed");
        }
    }

    /** {@code launch} depends on the preceding lines, so {@link #deriveLaunch} sets it after parsing. */
    private static void migrateFormat2(ObjectNode line) {
        if (line.has("spot")) {
            line.put("launch", 0).put("round", 0);
        }
    }

    /** Call in line order for entries before format 3. {@code launches} has each variant's latest launch index. */
    static SampleLogEntry deriveLaunch(SampleLogEntry entry, Map<String, Integer> launches) {
        if (entry instanceof SessionInfo session) {
            launches.merge(session.variant(), 0, (previous, _) -> previous + 1);
        }
        return entry instanceof Sample(var id, var measurement, var validation)
                ? new Sample(id.withLaunch(launches.getOrDefault(id.variant(), 0)), measurement, validation)
                : entry;
    }
}
