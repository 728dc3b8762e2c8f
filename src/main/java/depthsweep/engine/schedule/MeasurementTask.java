package depthsweep.engine.schedule;

import depthsweep.samplelog.entry.Sample;
import depthsweep.samplelog.entry.SampleId;
import depthsweep.samplelog.entry.TestCase;

/**
 * Measures one test case once, after filling the cache to its depth if necessary.
 *
 * @param reuseSuffix the probe may continue the corpus, so that the next fill finds its tokens in the cache
 */
public record MeasurementTask(String variant, int round, Kind kind, TestCase testCase, int run, boolean reuseSuffix)
        implements Task {
    public enum Kind {
        CONTEXT,
        PROBE,
        DRIFT,
        FIDELITY;

        public Sample.Role getRole() {
            return switch (this) {
                case CONTEXT -> Sample.Role.CONTEXT;
                case PROBE -> Sample.Role.PROBE;
                case DRIFT -> Sample.Role.DRIFT;
                case FIDELITY -> throw new IllegalStateException("A fidelity task stores no samples");
            };
        }
    }

    public SampleId createSampleId(int launch, Sample.Role role, int attempt, int client) {
        return new SampleId(variant, launch, round, role, testCase, run, attempt, client);
    }

    MeasurementTask withRun(int newRun, boolean newReuseSuffix) {
        return new MeasurementTask(variant, round, kind, testCase, newRun, newReuseSuffix);
    }
}
