package depthsweep.engine;

import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;

import depthsweep.engine.event.SweepEvent;
import depthsweep.engine.session.SweepContext;
import depthsweep.metrics.SweepResult;
import depthsweep.plan.Dialect;
import depthsweep.plan.Plan;
import depthsweep.plan.Variant;
import depthsweep.plan.parse.OptionKey;
import depthsweep.prompt.corpus.Corpus;
import depthsweep.samplelog.entry.Sample;
import depthsweep.samplelog.entry.SampleLogEntry.VariantEntry;
import depthsweep.samplelog.entry.SweepHeader;
import depthsweep.testing.MockServerConfig;
import depthsweep.testing.SimulatedServer;
import depthsweep.testing.TestPlans;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** Runs the engine against a simulated server, and keeps its sample log and events in memory. */
public final class SweepFixture {
    public final MockServerConfig config = new MockServerConfig();
    public final SimulatedServer server = new SimulatedServer(config);
    public final List<VariantEntry> entries = new ArrayList<>();
    public final SweepContext context;

    /** {@code options} are given to every variant, each of which is the same server. */
    public SweepFixture(Map<OptionKey, String> options, String... variantNames) {
        // Its cache salt keeps the sessions apart, as if each had its own server.
        config.dialect = Dialect.VLLM;
        Map<OptionKey, String> values =
                new HashMap<>(Map.of(OptionKey.BASE_URL, SimulatedServer.URL, OptionKey.PP, "512"));
        values.putAll(options);
        Plan single = TestPlans.of(values);
        List<Variant> variants = Stream.of(variantNames)
                .map(single.variants().getFirst()::withName)
                .toList();
        var plan = new Plan(null, single.settings(), variants);
        Corpus corpus = assertDoesNotThrow(() -> Corpus.open(plan.settings(), Path.of(""), _ -> {}));
        context = new SweepContext(plan, corpus, server, Path.of(""), UnaryOperator.identity(), null);
    }

    /** The runner resumes from {@link #entries}. */
    public SweepRunner createRunner(Consumer<SweepEvent> listener) {
        return new SweepRunner(context, getResult(), event -> {
            if (event instanceof SweepEvent.EntriesAppended appended) {
                entries.addAll(appended.entries());
            }
            listener.accept(event);
        });
    }

    public SweepResult getResult() {
        return new SweepResult(
                new SweepHeader(SweepHeader.CURRENT_FORMAT, "test", Instant.EPOCH, "test", context.plan()),
                List.copyOf(entries));
    }

    public List<Sample> getSamples() {
        return entries.stream()
                .filter(Sample.class::isInstance)
                .map(Sample.class::cast)
                .toList();
    }
}
