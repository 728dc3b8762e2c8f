package depthsweep.engine.schedule;

import depthsweep.samplelog.entry.VariantEnd;
import org.jspecify.annotations.Nullable;

/** One step of a sweep, for the server of one variant. */
public sealed interface Task permits Task.OpenSession, MeasurementTask, Task.CloseSession, Task.EndVariant {
    String variant();

    /** Starts or connects to the server, and profiles it. */
    record OpenSession(String variant) implements Task {}

    /** Stops a launched server. The variant remains unfinished. */
    record CloseSession(String variant) implements Task {}

    /** Closes any session, and stores how the variant ended. */
    record EndVariant(
            String variant,
            VariantEnd.Outcome outcome,
            @Nullable Integer depth,
            @Nullable String reason) implements Task {}
}
