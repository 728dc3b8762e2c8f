package depthsweep.engine;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.withinPercentage;

import depthsweep.engine.event.SweepEvent;
import depthsweep.engine.identity.ServerMismatchException;
import depthsweep.engine.schedule.MeasurementTask;
import depthsweep.engine.schedule.MeasurementTask.Kind;
import depthsweep.engine.schedule.Scheduler;
import depthsweep.engine.schedule.Task;
import depthsweep.engine.schedule.TaskOutcome;
import depthsweep.metrics.RequestMetrics;
import depthsweep.plan.parse.OptionKey;
import depthsweep.samplelog.entry.Sample;
import depthsweep.samplelog.entry.TestCase;
import depthsweep.samplelog.entry.VariantEnd;
import depthsweep.samplelog.entry.VariantEnd.Outcome;
import depthsweep.testing.MockServerConfig.InjectedFault;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class SweepRunnerTest {
    private static List<String> describeSamples(SweepFixture sweep) {
        return sweep.getSamples().stream()
                .filter(sample -> sample.role() != Sample.Role.FILL)
                .map(Sample::id)
                .map(id -> "%s %s d%d c%d run%d"
                        .formatted(
                                id.variant(),
                                id.role(),
                                id.testCase().depth(),
                                id.testCase().concurrency(),
                                id.run()))
                .toList();
    }

    private static SweepFixture createFailingSweep(String depths, int minPromptTokens, int faultCount) {
        var sweep = new SweepFixture(Map.of(OptionKey.DEPTH, depths, OptionKey.RUNS, "1"), "a");
        sweep.config.fault = InjectedFault.ERROR_IN_200;
        sweep.config.faultMinPromptTokens = minPromptTokens;
        sweep.config.faultCount = faultCount;
        return sweep;
    }

    private static List<TaskOutcome> runTasks(SweepFixture sweep, Collection<Task> tasks) throws InterruptedException {
        Queue<Task> queue = new ArrayDeque<>(tasks);
        List<TaskOutcome> outcomes = new ArrayList<>();
        sweep.createRunner(_ -> {}).run((_, _, _, _) -> new Scheduler() {
            @Override
            public Optional<Task> getNextTask() {
                return Optional.ofNullable(queue.poll());
            }

            @Override
            public void recordOutcome(TaskOutcome outcome) {
                outcomes.add(outcome);
            }
        });
        return outcomes;
    }

    private static Task createProbeTask(int round) {
        return new MeasurementTask("a", round, Kind.PROBE, new TestCase(0, 512, 32, 1), 0, false);
    }

    @Test
    void keepsVariantUnfinishedAcrossRelaunch() throws InterruptedException {
        var sweep = new SweepFixture(Map.of(OptionKey.DEPTH, "0"), "a");
        var open = new Task.OpenSession("a");
        var close = new Task.CloseSession("a");

        runTasks(sweep, List.of(open, createProbeTask(0), close, open, createProbeTask(1), close));

        assertThat(sweep.getSamples()).map(sample -> sample.id().launch()).containsExactly(0, 1);
        assertThat(sweep.getResult().isFullyMeasured()).isFalse();
    }

    @Test
    void rejectsAnotherModelOnRelaunch() {
        var sweep = new SweepFixture(Map.of(OptionKey.DEPTH, "0", OptionKey.COOL_DOWN, "100"), "a");
        var open = new Task.OpenSession("a");
        // During the first session's cool-down.
        sweep.server.schedule(Duration.ofSeconds(50), () -> sweep.config.model = "other");

        assertThatThrownBy(() -> runTasks(sweep, List.of(open, createProbeTask(0), new Task.CloseSession("a"), open)))
                .isInstanceOf(ServerMismatchException.class)
                .hasMessageContaining("is now other");
    }

    @Test
    void recordsInterruptThatArrivesBetweenTasksAndStartsNoLaterVariant() {
        var sweep = new SweepFixture(Map.of(OptionKey.DEPTH, "0"), "a", "b");
        SweepRunner runner = sweep.createRunner(event -> {
            if (event instanceof SweepEvent.DepthCompleted) {
                Thread.currentThread().interrupt();
            }
        });

        assertThatThrownBy(runner::run).isInstanceOf(InterruptedException.class);

        assertThat(sweep.entries).allMatch(entry -> entry.variant().equals("a"));
        assertThat(((VariantEnd) sweep.entries.getLast()).outcome()).isEqualTo(Outcome.INTERRUPTED);
    }

    @Test
    void ordersVariantsThenConcurrencyThenDepthsThenDrift() throws InterruptedException {
        var sweep = new SweepFixture(
                Map.of(OptionKey.DEPTH, "0,1K", OptionKey.CONCURRENCY, "2,1", OptionKey.RUNS, "1"), "a", "b");

        sweep.createRunner(_ -> {}).run();

        List<String> order = List.of(
                "PROBE d0 c1",
                "PROBE d1024 c1",
                "PROBE d0 c2",
                "PROBE d0 c2",
                "PROBE d1024 c2",
                "PROBE d1024 c2",
                "DRIFT d0 c1");
        assertThat(describeSamples(sweep))
                .isEqualTo(Stream.of("a", "b")
                        .flatMap(variant -> order.stream().map(step -> variant + " " + step + " run0"))
                        .toList());
    }

    @Test
    void executesInterleavedTasksAtAnyDepthAndRound() throws InterruptedException {
        var sweep = new SweepFixture(Map.of(OptionKey.DEPTH, "0,1K,2K"), "a", "b");
        Queue<Task> tasks = new ArrayDeque<>(List.of(new Task.OpenSession("a"), new Task.OpenSession("b")));
        for (int round = 0; round < 2; round++) {
            for (String variant : List.of("a", "b")) {
                tasks.add(new MeasurementTask(
                        variant, round, Kind.PROBE, new TestCase(2048 - 1024 * round, 512, 32, 1), 0, false));
            }
        }
        Stream.of("a", "b").forEach(variant -> tasks.add(new Task.EndVariant(variant, Outcome.COMPLETE, null, null)));

        List<TaskOutcome> outcomes = runTasks(sweep, tasks);

        assertThat(outcomes.subList(2, outcomes.size())).hasSize(4).containsOnly(new TaskOutcome.Completed());
        assertThat(describeSamples(sweep))
                .containsExactly(
                        "a PROBE d2048 c1 run0",
                        "b PROBE d2048 c1 run0",
                        "a PROBE d1024 c1 run0",
                        "b PROBE d1024 c1 run0");
        assertThat(sweep.getSamples())
                .filteredOn(sample -> sample.role() == Sample.Role.PROBE)
                .allSatisfy(sample -> {
                    assertThat(sample.id().round()).isEqualTo(sample.testCase().depth() == 2048 ? 0 : 1);
                    assertThat(RequestMetrics.computePrefillRate(sample))
                            .isCloseTo(
                                    sweep.config.getPrefillRate(
                                            sample.testCase().depth(), 512),
                                    withinPercentage(0.1));
                });
    }

    @Test
    void resumesOnlyMissingRunsUnderNewLaunch() throws InterruptedException {
        var sweep = new SweepFixture(Map.of(OptionKey.DEPTH, "0,1K", OptionKey.RUNS, "2"), "a");
        sweep.createRunner(_ -> {}).run();
        Sample firstLost = sweep.getSamples().stream()
                .filter(sample ->
                        sample.testCase().depth() == 1024 && sample.id().run() == 1)
                .findFirst()
                .orElseThrow();
        sweep.entries
                .subList(sweep.entries.indexOf(firstLost), sweep.entries.size())
                .clear();

        sweep.createRunner(_ -> {}).run();

        assertThat(describeSamples(sweep))
                .containsExactly(
                        "a PROBE d0 c1 run0",
                        "a PROBE d0 c1 run1",
                        "a PROBE d1024 c1 run0",
                        "a PROBE d1024 c1 run1",
                        "a DRIFT d0 c1 run0",
                        "a DRIFT d0 c1 run1");
        assertThat(sweep.getSamples())
                .filteredOn(sample -> sample.role() != Sample.Role.FILL)
                .map(sample -> sample.id().launch())
                .containsExactly(0, 0, 0, 1, 1, 1);
    }

    @Test
    void abortsAfterThreeConsecutiveFailedDepths() throws InterruptedException {
        SweepFixture sweep = createFailingSweep("0-5K+1K", 1024, 1000);

        sweep.createRunner(_ -> {}).run();

        assertThat(sweep.entries.getLast()).isInstanceOfSatisfying(VariantEnd.class, end -> {
            assertThat(end.outcome()).isEqualTo(Outcome.FAILED);
            assertThat(end.depth()).isEqualTo(3072);
            assertThat(end.reason()).startsWith("3 consecutive depths had no valid sample");
        });
    }

    @Test
    void measuresDriftWhenOnlyTheLastThreeDepthsFail() throws InterruptedException {
        SweepFixture sweep = createFailingSweep("0-3K+1K", 1024, 1000);

        sweep.createRunner(_ -> {}).run();

        assertThat(describeSamples(sweep)).last().isEqualTo("a DRIFT d0 c1 run0");
        assertThat(requireNonNull(sweep.getResult().getVariants().getFirst().getEnd())
                        .outcome())
                .isEqualTo(Outcome.COMPLETE);
    }

    @Test
    void doesNotCountFailuresAcrossStoredDepthsAsConsecutive() throws InterruptedException {
        SweepFixture sweep = createFailingSweep("0-6K+1K", 1024, 0);
        sweep.createRunner(_ -> {}).run();
        sweep.entries.removeIf(entry -> entry instanceof VariantEnd
                || (entry instanceof Sample sample && sample.testCase().depth() % 2048 == 1024));
        sweep.config.faultCount = 1000;

        sweep.createRunner(_ -> {}).run();

        assertThat(sweep.getSamples()).filteredOn(sample -> !sample.isUsable()).hasSize(3 * 3);
        assertThat(requireNonNull(sweep.getResult().getVariants().getFirst().getEnd())
                        .outcome())
                .isEqualTo(Outcome.COMPLETE);
    }
}
