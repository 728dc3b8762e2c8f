package depthsweep.engine.identity;

import depthsweep.common.UserException;
import depthsweep.engine.event.EventPublisher;
import depthsweep.metrics.RequestMetrics;
import depthsweep.samplelog.entry.Fault;
import depthsweep.samplelog.entry.Sample;
import depthsweep.samplelog.entry.SessionInfo;
import depthsweep.server.InferenceClient;
import depthsweep.server.LoadToken;
import depthsweep.telemetry.LocalProcess;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Detects a server restart or model reload during a sweep, and verifies the server's identity again. */
public final class RestartMonitor {
    private final IdentityGuard guard;
    private final SpeedCheck.ProbeSender probeSender;
    private final EventPublisher events;
    private @Nullable LoadToken loadToken;
    private boolean restartSuspected;
    /** Identification can evict the prefix, and the resulting cache miss must not trigger it again. */
    private boolean cacheMissExpected;

    public RestartMonitor(
            IdentityGuard guard,
            SpeedCheck.ProbeSender probeSender,
            EventPublisher events,
            @Nullable LoadToken loadToken) {
        this.guard = guard;
        this.probeSender = probeSender;
        this.events = events;
        this.loadToken = loadToken;
    }

    /** Stores {@code batch} unless the server changed. Returns true if the check may have evicted the prefix. */
    public boolean verifyAndAppend(List<Sample> batch) throws InterruptedException {
        boolean wasIdentified = verifyBatch(batch);
        // A restart has added a session.
        int launch = guard.state.getLaunch();
        events.append(batch.stream()
                .map(sample -> new Sample(sample.id().withLaunch(launch), sample.measurement(), sample.validation()))
                .toList());
        return wasIdentified;
    }

    private boolean verifyBatch(List<Sample> batch) throws InterruptedException {
        try {
            return identifyIfRestarted(batch);
        } catch (ServerMismatchException e) {
            throw new UserException(
                    "The server changed during the sweep, so the curve ends here. " + e.difference + ".", e);
        } catch (UserException e) {
            // The server is down or loading. A failed batch yields no metric, so identification can wait for the next.
            if (restartSuspected && batch.stream().anyMatch(Sample::isUsable)) {
                throw e;
            }
            restartSuspected = true;
            return false;
        }
    }

    private boolean identifyIfRestarted(List<Sample> batch) throws InterruptedException {
        InferenceClient server = guard.reader.server();
        LocalProcess process = guard.reader.telemetry().getLocalProcess();
        boolean processEnded = process != null && !process.handle().isAlive();
        restartSuspected |= processEnded || batch.stream().anyMatch(this::isRestartSymptom);
        LoadToken currentToken = server.getApi().fetchLoadToken();
        boolean tokenChanged = currentToken != null && !currentToken.equals(loadToken);
        restartSuspected |= tokenChanged;
        boolean restartConfirmed = processEnded || (tokenChanged && loadToken != null);
        if (!restartConfirmed && (currentToken != null && currentToken.uniquePerProcess() && !tokenChanged)) {
            restartSuspected = false;
        }
        if (restartSuspected) {
            SessionInfo session = guard.verifyAfterRestart(probeSender);
            if (restartConfirmed) {
                events.print("The server was restarted or reloaded; no change was found, so the sweep continues.");
            }
            // A new note says that the server's identity could not be verified.
            if (restartConfirmed
                    || !session.notes().equals(guard.state.getSession().notes())) {
                events.append(List.of(session));
            }
            loadToken = server.getApi().fetchLoadToken();
            restartSuspected = false;
            cacheMissExpected = true;
            return true;
        }
        if (batch.stream().allMatch(sample -> sample.role() != Sample.Role.FILL && sample.isUsable())) {
            cacheMissExpected = false;
        }
        return false;
    }

    private boolean isRestartSymptom(Sample sample) {
        List<Fault> faults = sample.faults();
        return faults.contains(Fault.REQUEST_FAILED)
                || faults.contains(Fault.STREAM_BROKEN)
                || (!cacheMissExpected && isPrefixEvicted(sample));
    }

    /** Identification evicts the prefix, so a false positive from a transient slowdown would cost a full refill. */
    private boolean isPrefixEvicted(Sample sample) {
        boolean isUsableFill = sample.role() == Sample.Role.FILL && sample.isUsable();
        if (!isUsableFill && !sample.faults().contains(Fault.CACHE_LOST)) {
            return false;
        }
        Integer cachedTokens = sample.counts().cached();
        if (!isUsableFill && cachedTokens != null) {
            return true;
        }
        Sample previous = guard.state.getSamples().reversed().stream()
                .filter(candidate -> candidate.isUsable() && (isUsableFill || candidate.role() == Sample.Role.PROBE))
                .findFirst()
                .orElse(null);
        if (previous == null
                || previous.testCase().concurrency() != sample.testCase().concurrency()) {
            return false;
        }
        if (cachedTokens != null) {
            return previous.testCase().depth() < sample.testCase().depth()
                    && 2 * cachedTokens
                            < Objects.requireNonNullElse(previous.counts().cached(), 0);
        }
        return previous.role() == Sample.Role.PROBE && isAsSlowAsRefill(sample, previous);
    }

    /**
     * Returns true if TTFT exceeds the time for {@code newTokens + prefixTokens / 2} tokens at the rate of {@code
     * probe}. The prefix is shallower than the probe, so refilling it takes at least half the probe's time per token.
     */
    private static boolean isAsSlowAsRefill(Sample sample, Sample probe) {
        int prefixTokens = probe.testCase().depth();
        int newTokens = Objects.requireNonNullElse(sample.counts().prompt(), 0) - prefixTokens;
        double probeMs = Objects.requireNonNullElse(
                RequestMetrics.computePrefillMs(probe), probe.timing().getFirstTokenWaitMs());
        // With more new tokens than half the prefix, the normal slowdown with depth could explain the time.
        return newTokens > 0
                && 2 * newTokens <= prefixTokens
                && sample.timing().getFirstTokenWaitMs()
                        > probeMs / probe.testCase().pp() * (newTokens + prefixTokens / 2.0);
    }
}
