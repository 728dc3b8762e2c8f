package depthsweep.progress;

import static java.util.Objects.requireNonNullElse;

import depthsweep.common.Version;
import depthsweep.engine.event.SweepEvent;
import depthsweep.plan.Plan;
import depthsweep.plan.ServerTarget;
import depthsweep.plan.Variant;
import depthsweep.report.text.NoteFormatter;
import depthsweep.samplelog.entry.Sample;
import depthsweep.samplelog.entry.SampleId;
import depthsweep.samplelog.entry.SampleLogEntry.VariantEntry;
import depthsweep.samplelog.entry.SessionInfo;
import java.io.PrintStream;
import java.math.BigDecimal;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/** Translates a sweep's events to llama-benchy's {@code --emit-progress} stream. */
public final class BenchyProgressWriter implements Consumer<SweepEvent> {
    /** llama-benchy has no other requests. */
    private static final Set<Sample.Role> ROLES = Set.of(Sample.Role.CONTEXT, Sample.Role.PROBE);

    private final PrintStream out;
    private final Plan plan;
    private final UnaryOperator<String> redactor;
    private final Map<String, String> modelsByVariant = new HashMap<>();

    /** Keyed by client. A client has one request in flight. */
    private final Map<Integer, Integer> requestIds = new HashMap<>();

    private final Set<Integer> clientsWithOutput = ConcurrentHashMap.newKeySet();
    private int requestCount;

    private BenchyProgressWriter(PrintStream out, Plan plan, UnaryOperator<String> redactor) {
        this.out = out;
        this.plan = plan;
        this.redactor = redactor;
    }

    /** Writes the stream's header. */
    public static BenchyProgressWriter start(PrintStream out, Plan plan, UnaryOperator<String> redactor) {
        var writer = new BenchyProgressWriter(out, plan, redactor);
        writer.write(createEvent("header").put("llama_benchy_version", "depthsweep " + Version.CURRENT));
        return writer;
    }

    public void writeCompletion(boolean isComplete, boolean isInterrupted) {
        write(createEvent("bench_complete").put("status", isComplete ? "ok" : isInterrupted ? "interrupted" : "error"));
    }

    @Override
    public void accept(SweepEvent event) {
        switch (event) {
            case SweepEvent.SessionOpened(SessionInfo session) -> {
                modelsByVariant.put(
                        session.variant(), redactor.apply(session.server().model()));
                double latencySeconds = requireNonNullElse(session.latencyMs(), 0.0) / 1e3;
                String mode = plan.settings().execution().latencyMode().getId();
                write(createEvent("latency_measured")
                        .put("latency_s", latencySeconds)
                        .put("mode", mode));
            }
            case SweepEvent.RequestStarted(SampleId id) when ROLES.contains(id.role()) -> writeStart(id);
            case SweepEvent.ResponseStarted(SampleId id, long micros)
            when ROLES.contains(id.role()) ->
                write(createEvent("request_first_response", id).put("ttfr_s", micros / 1e6));
            case SweepEvent.OutputReceived output
            when ROLES.contains(output.id().role()) -> writeTokens(output);
            case SweepEvent.EntriesAppended appended -> {
                for (VariantEntry entry : appended.entries()) {
                    if (entry instanceof Sample sample && ROLES.contains(sample.role())) {
                        writeEnd(sample);
                    }
                }
            }
            default -> {}
        }
    }

    private void writeStart(SampleId id) {
        requestIds.put(id.client(), requestCount++);
        clientsWithOutput.remove(id.client());
        String baseUrl = "";
        for (Variant variant : plan.variants()) {
            if (variant.name().equals(id.variant()) && variant.target() instanceof ServerTarget.Running running) {
                baseUrl = redactor.apply(running.baseUrl());
            }
        }
        write(createEvent("request_start", id)
                .put("model", modelsByVariant.get(id.variant()))
                .put("base_url", baseUrl)
                .put("prompt_size", id.testCase().pp())
                .put("response_size", id.testCase().tg())
                .put("context_size", id.testCase().depth())
                .put("concurrency", id.testCase().concurrency())
                .put("run_index", id.run())
                .put("target_label", ""));
    }

    private void writeTokens(SweepEvent.OutputReceived output) {
        if (clientsWithOutput.add(output.id().client())) {
            write(createEvent("request_first_token", output.id()).put("ttft_s", output.micros() / 1e6));
        }
        ObjectNode event = createEvent("tokens", output.id());
        event.put("count", requireNonNullElse(output.tokenCount(), 1)).put("snippet", redactor.apply(output.text()));
        write(output.tokenCount() == null ? event.put("estimated", true) : event);
    }

    private void writeEnd(Sample sample) {
        long[] micros = sample.timing().chunkMicros();
        write(createEvent("request_end", sample.id())
                .put("total_tokens", requireNonNullElse(sample.counts().generated(), 0))
                .put("prompt_tokens", requireNonNullElse(sample.counts().prompt(), 0))
                .put("decode_seconds", micros.length == 0 ? 0 : (micros[micros.length - 1] - micros[0]) / 1e6)
                .put(
                        "error",
                        sample.faults().stream().map(NoteFormatter::describe).collect(Collectors.joining("; "))));
    }

    private ObjectNode createEvent(String type, SampleId id) {
        return createEvent(type).put("request_id", requestIds.get(id.client()));
    }

    private static ObjectNode createEvent(String type) {
        ObjectNode event = JsonNodeFactory.instance.objectNode().put("schema", "llama-benchy-progress.v1");
        return event.put("type", type).put("ts", BigDecimal.valueOf(System.currentTimeMillis(), 3));
    }

    private void write(ObjectNode event) {
        out.print(event + "\n");
        out.flush();
    }
}
