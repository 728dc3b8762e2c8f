package depthsweep.metrics;

import static depthsweep.samplelog.entry.SentSampling.inferFormat1;

import depthsweep.plan.Settings;
import depthsweep.plan.Variant;
import depthsweep.samplelog.entry.Fault;
import depthsweep.samplelog.entry.FidelityResult;
import depthsweep.samplelog.entry.Sample;
import depthsweep.samplelog.entry.SampleLogEntry;
import depthsweep.samplelog.entry.SentSampling;
import depthsweep.samplelog.entry.SessionInfo;
import depthsweep.samplelog.entry.TestCase;
import depthsweep.samplelog.entry.VariantEnd;
import depthsweep.series.Metric;
import depthsweep.series.Series;
import depthsweep.series.Summary;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One variant's part of a sweep: its entries, and the cells derived from them. */
public final class VariantResult {
    /** The minimum significant relative change. */
    private static final double MIN_DRIFT = 0.03;

    private final Variant variant;
    private final Settings settings;
    private final List<? extends SampleLogEntry> entries;
    private final List<Sample> samples;
    private final @Nullable SessionInfo session;
    private @Nullable List<ResultCell> cells;

    VariantResult(Variant variant, Settings settings, List<? extends SampleLogEntry> entries) {
        this.variant = variant;
        this.settings = settings;
        this.entries = entries;
        samples = SampleValidator.validateStored(getEntries(Sample.class));
        List<SessionInfo> sessions = getEntries(SessionInfo.class);
        session = sessions.isEmpty() ? null : sessions.getLast();
    }

    public Variant getVariant() {
        return variant;
    }

    public Settings getSettings() {
        return settings;
    }

    public SentSampling getSampling() {
        if (session == null) {
            return new SentSampling(null, null);
        }
        SentSampling stored = session.sampling();
        return stored != null ? stored : inferFormat1(session.server().dialect(), settings.sampling());
    }

    /** The name of its series. */
    public String getName() {
        String defaultName = session == null ? "server" : session.server().model();
        return variant.name().isEmpty() ? defaultName : variant.name();
    }

    public <T extends SampleLogEntry> List<T> getEntries(Class<T> type) {
        return entries.stream().filter(type::isInstance).map(type::cast).toList();
    }

    /** In measurement order, including invalid samples. */
    public List<Sample> getSamples() {
        return samples;
    }

    List<Sample> listSamples(Sample.Role role) {
        return samples.stream().filter(sample -> sample.role() == role).toList();
    }

    /** In ascending depth order. */
    public List<FidelityResult> listFidelityResults() {
        return getEntries(FidelityResult.class).stream()
                .sorted(Comparator.comparingInt(FidelityResult::depth))
                .toList();
    }

    /** The latest session; null if the server never responded. */
    public @Nullable SessionInfo getSession() {
        return session;
    }

    /** Null if its latest run is in progress, was killed or never started. */
    public @Nullable VariantEnd getEnd() {
        return !entries.isEmpty() && entries.getLast() instanceof VariantEnd end ? end : null;
    }

    /** Whether the prefill metrics are for the whole prompt from an empty cache. */
    public boolean isCold() {
        return session != null && session.cacheVerification().isCold();
    }

    /** In the order of llama-benchy's rows. */
    public List<ResultCell> getCells() {
        if (cells == null) {
            List<Sample> rowSamples = new ArrayList<>(samples);
            if (hasOutcome(VariantEnd.Outcome.CONTEXT_FULL)) {
                // With an unknown context size, an overflow is the expected end of a range and produces no row.
                rowSamples.removeIf(sample -> sample.faults().contains(Fault.CONTEXT_OVERFLOW));
            }
            cells = CellAggregator.aggregate(rowSamples, isCold());
        }
        return cells;
    }

    private boolean hasOutcome(VariantEnd.Outcome outcome) {
        VariantEnd end = getEnd();
        return end != null && end.outcome() == outcome;
    }

    public boolean isFullyMeasured() {
        boolean isFinished = hasOutcome(VariantEnd.Outcome.COMPLETE) || hasOutcome(VariantEnd.Outcome.CONTEXT_FULL);
        return isFinished && !getCells().isEmpty() && getCells().stream().allMatch(ResultCell::hasSpeed);
    }

    /**
     * The relative change of tg at the first depth when measured again at the end: -0.05 is 5% slower.
     *
     * @param noise the combined standard deviation of the two measurements, relative to the first mean
     */
    public record Drift(int depth, double change, double noise) {
        public boolean isSignificant() {
            return Math.abs(change) > Math.max(MIN_DRIFT, noise);
        }
    }

    public @Nullable Drift computeDrift() {
        List<Sample> driftSamples = listSamples(Sample.Role.DRIFT);
        RunAttempts.Selection runs = new RunAttempts(driftSamples).select(Phase.DECODE, false);
        Summary after = Summary.of(Lists.mapNonNull(runs.batches(), Phase.DECODE::computeRate));
        if (after == null) {
            return null;
        }
        TestCase testCase = driftSamples.getFirst().testCase();
        for (ResultCell cell : getCells()) {
            Summary before = cell.metrics().get(Metric.TG);
            if (cell.testCase().equals(testCase) && !cell.contextLoad() && before != null) {
                double noise = Math.hypot(before.getStdDevOrZero(), after.getStdDevOrZero());
                return new Drift(testCase.depth(), after.mean() / before.mean() - 1, noise / before.mean());
            }
        }
        return null;
    }

    public Series toSeries() {
        return SeriesBuilder.build(this);
    }
}
