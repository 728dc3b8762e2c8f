package depthsweep.metrics;

import static depthsweep.samplelog.entry.Fault.PARTIAL_HIT;
import static java.util.Objects.requireNonNullElse;

import depthsweep.samplelog.entry.Fault;
import depthsweep.samplelog.entry.RequestTiming;
import depthsweep.samplelog.entry.Sample;
import depthsweep.samplelog.entry.TestCase;
import depthsweep.samplelog.entry.TokenCounts;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Detects faults from a sample's own counts and times. It runs when a sample is measured and again when it is read, so
 * that the same rules apply to sweeps stored by any release.
 */
public final class SampleValidator {
    /** After a rejected attempt, a rate within this factor of the client's limits is treated as a slow outlier. */
    private static final double LIMIT_MARGIN = 2;

    private record Rejection(Sample.Role role, TestCase testCase, Fault fault) {}

    private SampleValidator() {}

    /** Returns {@code knownFaults}, plus the detected faults that invalidate a phase which they leave valid. */
    public static List<Fault> addDetectedFaults(
            List<Fault> knownFaults, TestCase testCase, TokenCounts counts, RequestTiming timing) {
        List<Fault> faults = new ArrayList<>(knownFaults);
        for (Fault fault : detectFaults(testCase, counts, timing)) {
            Phase phase = fault.invalidatesPrefill() ? Phase.PREFILL : Phase.DECODE;
            if (fault.invalidatesSample() || !phase.isInvalidatedByAny(knownFaults)) {
                faults.add(fault);
            }
        }
        return faults;
    }

    /** If {@code generated} equals tg, the request confirms it, and extra chunks are split tokens. */
    public static boolean hasCountConflict(TestCase testCase, int generated, int chunkCount) {
        return chunkCount > generated && generated != testCase.tg();
    }

    private static List<Fault> detectFaults(TestCase testCase, TokenCounts counts, RequestTiming timing) {
        if (counts.prompt() == null || counts.generated() == null) {
            return List.of(Fault.NO_COUNTS);
        }
        List<Fault> faults = new ArrayList<>();
        if (RequestMetrics.computePrefillMs(counts, timing) == null) {
            faults.add(ServerClock.contradictsClient(timing) ? Fault.CLOCK_CONFLICT : Fault.NO_PREFILL_TIME);
        }
        int chunkCount = timing.chunkMicros().length;
        DecodeInterval interval = DecodeInterval.of(timing);
        if (chunkCount == 1) {
            faults.add(Fault.ONE_CHUNK);
        } else if (hasCountConflict(testCase, counts.generated(), chunkCount)) {
            faults.add(Fault.COUNT_CONFLICT);
        } else if (interval == null
                || !interval.isWithinClientLimits(testCase.concurrency(), 1)
                || (interval.timeSource() == DecodeInterval.TimeSource.STREAM
                        && timing.chunkTokens()[0] > interval.tokenCount())) {
            faults.add(Fault.TOO_FEW_CHUNKS);
        }
        return List.copyOf(faults);
    }

    /** Returns one variant's samples, with any detected faults that were not stored. */
    static List<Sample> validateStored(List<Sample> storedSamples) {
        List<Sample> samples = new ArrayList<>(storedSamples);
        samples.replaceAll(SampleValidator::validateSample);
        Set<Rejection> rejections = new HashSet<>();
        for (Sample sample : samples) {
            sample.faults().forEach(fault -> rejections.add(new Rejection(sample.role(), sample.testCase(), fault)));
        }
        if (!rejections.isEmpty()) {
            samples.replaceAll(sample -> addSelectionFaults(sample, rejections));
        }
        return List.copyOf(samples);
    }

    private static Sample validateSample(Sample sample) {
        if (!sample.isUsable()) {
            return sample;
        }
        List<Fault> faults = addDetectedFaults(sample.faults(), sample.testCase(), sample.counts(), sample.timing());
        Sample validated = sample;
        for (Fault fault : faults.subList(sample.faults().size(), faults.size())) {
            boolean applies = switch (sample.role()) {
                case PROBE, DRIFT -> true;
                // Its prefill may be too few tokens to time.
                case CONTEXT -> fault != Fault.NO_PREFILL_TIME;
                case FILL, RESTORE -> fault.invalidatesSample();
            };
            validated = applies ? validated.withFault(fault) : validated;
        }
        return validated;
    }

    /** Retrying until a check passes is a selection bias toward slowed attempts and merged chunks. */
    private static Sample addSelectionFaults(Sample sample, Set<Rejection> rejections) {
        TestCase testCase = sample.testCase();
        Predicate<Fault> wasRejected = fault -> rejections.contains(new Rejection(sample.role(), testCase, fault));
        boolean isCacheUseInferred = sample.counts().cached() == null;
        boolean isPartialHit = isCacheUseInferred && Phase.PREFILL.isValidIn(sample) && wasRejected.test(PARTIAL_HIT);
        Sample result = isPartialHit ? sample.withFault(PARTIAL_HIT) : sample;
        DecodeInterval interval = RequestMetrics.getDecodeInterval(sample);
        if (interval == null) {
            return result;
        }
        if (wasRejected.test(Fault.COUNT_CONFLICT)
                && requireNonNullElse(sample.counts().generated(), 0) != testCase.tg()) {
            return result.withFault(Fault.COUNT_CONFLICT);
        }
        boolean isNearLimit = !interval.isWithinClientLimits(testCase.concurrency(), LIMIT_MARGIN);
        return isNearLimit && wasRejected.test(Fault.TOO_FEW_CHUNKS) ? result.withFault(Fault.TOO_FEW_CHUNKS) : result;
    }
}
