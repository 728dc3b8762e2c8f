package depthsweep.engine.identity;

import static java.util.Objects.requireNonNull;

import depthsweep.common.NumberFormats;
import depthsweep.engine.schedule.VariantState;
import depthsweep.samplelog.entry.ServerIdentity;
import depthsweep.samplelog.entry.ServerInfo;
import depthsweep.samplelog.entry.SessionInfo;
import depthsweep.server.Capabilities.Feature;
import depthsweep.server.FingerprintProbe;
import depthsweep.server.InferenceClient;
import depthsweep.server.Timeouts;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Keeps a variant to one model, build and KV type. Each check throws {@link ServerMismatchException}. */
public final class IdentityGuard {
    private static final String NOTE_PREFIX = "The sweep continued on a server whose identity could not be verified";

    final IdentityReader reader;
    final VariantState state;
    private final InferenceClient server;
    private final String textDigest;
    private final UnaryOperator<String> redactor;
    private final Timeouts loadTimeouts;

    /** Null until there is a stored or accepted session to compare with. */
    private @Nullable ResumeValidator validator;

    private ServerIdentity identity = ServerIdentity.UNKNOWN;
    private boolean isVerified;

    public IdentityGuard(
            IdentityReader reader,
            VariantState state,
            String textDigest,
            UnaryOperator<String> redactor,
            Timeouts loadTimeouts) {
        this.reader = reader;
        this.state = state;
        this.textDigest = textDigest;
        this.redactor = redactor;
        this.loadTimeouts = loadTimeouts;
        server = reader.server();
        SessionInfo stored = state.findComparableSession();
        validator = stored == null ? null : new ResumeValidator(stored, redactor);
    }

    /** Does not modify the server's cache. */
    public void verifyProperties(ServerInfo serverInfo) throws InterruptedException {
        if (validator != null) {
            validator.requireSameProperties(serverInfo, reader.readIdentity(), textDigest);
        }
    }

    public void verifyLoggedKvType(@Nullable String loggedKvType) {
        if (validator != null) {
            validator.requireSameLoggedKvType(loggedKvType);
        }
    }

    /** Reads the identity that {@link #acceptSession} stores. The model must be loaded. */
    public void verifyFingerprint() throws InterruptedException {
        try {
            identifyServer();
        } catch (ServerMismatchException _) {
            // Another client's requests in the same batch perturb the logprobs, so a mismatch must be reproducible.
            identifyServer();
        }
    }

    private void identifyServer() throws InterruptedException {
        identity = reader.readIdentity().withFingerprint(FingerprintProbe.measureFingerprint(server, loadTimeouts));
        isVerified = validator == null
                || validator.verifyFingerprint(
                        identity, server.getCapabilities().has(Feature.CHAT_TEMPLATE))
                || (validator.stored().identity() == null && reader.isUnchangedSince(getFirstSampleTime()));
    }

    private Instant getFirstSampleTime() {
        return Instant.ofEpochMilli(state.getSamples().getFirst().timing().sentUnixMicros() / 1000);
    }

    /** Runs the speed check if the identity is unverified, and returns {@code sessionInfo} with the identity added. */
    public SessionInfo acceptSession(SessionInfo sessionInfo, SpeedCheck.ProbeSender sender)
            throws InterruptedException {
        List<String> notes = new ArrayList<>(sessionInfo.notes());
        if (validator != null) {
            validator.requireSameCacheMode(sessionInfo.cacheVerification());
            validator.stored().notes().stream()
                    .filter(note -> note.startsWith(NOTE_PREFIX))
                    .forEach(notes::add);
            identity = identity.withDefaults(validator.getStoredIdentity());
        }
        if (!isVerified) {
            notes.add(describeSpeedCheck(SpeedCheck.verifySpeed(state.getSamples(), sender)));
        }
        SessionInfo acceptedInfo =
                sessionInfo.withIdentity(identity, notes.stream().distinct().toList());
        validator = new ResumeValidator(acceptedInfo, redactor);
        return acceptedInfo;
    }

    /** Repeats every check against the accepted session, and returns the updated session information. */
    SessionInfo verifyAfterRestart(SpeedCheck.ProbeSender sender) throws InterruptedException {

        ServerInfo serverInfo = server.fetchCurrentInfo();
        if (reader.telemetry().getLocalProcess() != null && !reader.telemetry().relocateProcess()) {
            throw new ServerMismatchException(
                    "The server ran on this machine for the stored samples and no longer does");
        }
        verifyProperties(serverInfo);
        verifyFingerprint();
        return acceptSession(requireNonNull(validator).stored(), sender);
    }

    private static String describeSpeedCheck(OptionalInt depth) {
        return NOTE_PREFIX
                + (depth.isPresent()
                        ? "; depth " + NumberFormats.formatTokens(depth.getAsInt())
                                + " was measured again, and its decode speed was consistent with the stored samples."
                        : ", and its token timings were too few or too noisy to compare with the stored samples.");
    }
}
