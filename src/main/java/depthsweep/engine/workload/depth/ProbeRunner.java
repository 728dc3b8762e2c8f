package depthsweep.engine.workload.depth;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import depthsweep.common.NumberFormats;
import depthsweep.engine.request.FilledPrefix;
import depthsweep.engine.request.PendingRequest;
import depthsweep.engine.schedule.MeasurementTask;
import depthsweep.engine.validate.PartialHitDetector;
import depthsweep.engine.validate.PartialHitDetector.PrefillMeasurement;
import depthsweep.engine.validate.ResponseValidator.ExpectedTokenCounts;
import depthsweep.engine.validate.ServerProfile;
import depthsweep.engine.validate.TimingCacheVerifier;
import depthsweep.engine.validate.ValidatedResponse;
import depthsweep.engine.workload.CacheFiller;
import depthsweep.engine.workload.ClientGroup;
import depthsweep.prompt.PromptBuilder;
import depthsweep.prompt.PromptBuilder.ProbeSpec;
import depthsweep.samplelog.entry.Fault;
import depthsweep.samplelog.entry.TestCase;
import depthsweep.server.Prompt;
import depthsweep.server.Response;
import java.util.ArrayList;
import java.util.List;

/** Sends the probes of one client group on top of their cached prefixes, and validates the responses. */
public final class ProbeRunner {
    private static final int CALIBRATION_ATTEMPTS = 2;

    /** Sends the timed requests. */
    interface Sender {
        List<Response> send(List<PendingRequest> requests) throws InterruptedException;
    }

    private final ClientGroup clients;
    private final ServerProfile profile;
    private final CacheFiller filler;
    private final PartialHitDetector partialHitDetector = new PartialHitDetector();

    public ProbeRunner(ClientGroup clients, CacheFiller filler) {
        this.clients = clients;
        this.filler = filler;
        profile = clients.context().profile();
    }

    public CacheFiller.FillResult fillCache(MeasurementTask task) throws InterruptedException {
        // The calibration precedes the first fill, because its requests would evict the prefix.
        if (task.testCase().depth() > 0 && profile.infersHitsFromTiming() && !partialHitDetector.isCalibrated()) {
            for (int pp : clients.context().settings().grid().pp()) {
                calibrateHalfProbes(pp);
            }
        }
        return filler.fillCache(task);
    }

    private void calibrateHalfProbes(int pp) throws InterruptedException {
        PrefillMeasurement full = null;
        PrefillMeasurement half = null;
        for (int attempt = 0; attempt < CALIBRATION_ATTEMPTS; attempt++) {
            var spec = new ProbeSpec(0, pp, 0, -1 - 2L * attempt, false);
            full = measureUncached(client -> buildProbe(client, spec), pp, pp).selectFaster(full);
            half = measureUncached(client -> buildHalfProbe(client, spec, spec.seed() - 1), pp, pp / 2)
                    .selectFaster(half);
        }
        partialHitDetector.calibrate(pp, requireNonNull(full), requireNonNull(half));
    }

    private PrefillMeasurement measureUncached(ClientGroup.PromptFactory factory, int pp, int newTokens)
            throws InterruptedException {
        List<ValidatedResponse> batch =
                clients.validator().validateBatch(clients.send(factory, 1, pp, newTokens), 0, null);
        double overheadMs = profile.reportsPrefillTime()
                ? requireNonNullElse(profile.forwardPassMs(), 0.0)
                : profile.emptyRequestMs();
        return PrefillMeasurement.of(batch, 0, overheadMs);
    }

    /** Sends the prefix alone and generates tg tokens, for llama-benchy's ctx_ rows. */
    List<ValidatedResponse> sendContextRequests(FilledPrefix prefix, TestCase testCase, Sender sender)
            throws InterruptedException {
        clients.replaceNonces();
        int depth = testCase.depth();
        int newTokens = profile.isCold() ? depth : 0;
        List<Response> responses = sender.send(
                clients.prepareRequests(client -> client.buildPrefix(depth), getMaxTokens(testCase), depth, newTokens));
        List<ValidatedResponse> batch = new ArrayList<>();
        for (int i = 0; i < responses.size(); i++) {
            var expected = new ExpectedTokenCounts(depth, prefix.tokenCounts().get(i), null, testCase);
            var response = clients.validator().validateProbe(responses.get(i), expected, prefix.overhead());
            // With a cache, the ctx_pp row is derived from the fills and needs no prefill time from this request.
            batch.add(
                    profile.isCold()
                            ? updateColdPromptSize(response, i, depth, 0)
                            : response.withoutFault(Fault.NO_PREFILL_TIME));
        }
        return batch;
    }

    List<ValidatedResponse> sendProbes(FilledPrefix prefix, TestCase testCase, ProbeSpec spec, Sender sender)
            throws InterruptedException {
        clients.replaceNonces();
        int depth = spec.depth();
        int promptTokens = depth + spec.pp();
        int processedTokens = profile.isCold() ? promptTokens : spec.pp();
        filler.overheadMeter.resetCachedSuffix(depth);
        List<Response> responses = sender.send(clients.prepareRequests(
                client -> buildProbe(client, spec), getMaxTokens(testCase), promptTokens, processedTokens));
        boolean isSizeEstimated = profile.isCold() && depth > 0;
        List<ValidatedResponse> batch = new ArrayList<>();
        for (int i = 0; i < responses.size(); i++) {
            int prefixTokens = prefix.tokenCounts().get(i);
            Integer newTokens = isSizeEstimated ? null : Math.min(spec.pp(), promptTokens - prefixTokens);
            var expected = new ExpectedTokenCounts(promptTokens, prefixTokens, newTokens, testCase);
            var response = clients.validator().validateProbe(responses.get(i), expected, prefix.overhead());
            batch.add(isSizeEstimated ? updateColdPromptSize(response, i, depth, spec.pp()) : response);
        }
        boolean isSuffixCached = spec.reuseSuffix()
                && !profile.isCold()
                && clients.prompts().getFirst().hasExactSizes();
        int cachedTokens = isSuffixCached ? promptTokens : prefix.tokenCounts().getFirst();
        clients.context().getCache().recordTokenCount(cachedTokens);
        if (!batch.stream().allMatch(ValidatedResponse::isUsable)) {
            return batch;
        }
        return verifyFullHit(verifyCacheByTiming(batch, prefix, testCase, processedTokens), prefix, testCase, spec);
    }

    private List<ValidatedResponse> verifyCacheByTiming(
            List<ValidatedResponse> batch, FilledPrefix prefix, TestCase testCase, int processedTokens) {
        double prefillMs = TimingCacheVerifier.computeMaxPrefillMs(batch);
        // Cold prompts grow with depth, so their times are scaled to pp tokens before comparison.
        double scaledMs = prefillMs * testCase.pp() / processedTokens;
        Fault fault = prefix.isCacheLost()
                ? Fault.CACHE_LOST
                : clients.timingVerifier().verifyPrefillTime(testCase, scaledMs, prefix.fillMsPerToken());
        boolean hasCachedCounts = batch.stream().allMatch(ValidatedResponse::hasCachedCount);
        if (fault == null || hasCachedCounts || (profile.isCold() && fault == Fault.CACHE_LOST)) {
            return batch;
        }
        String detail = prefix.isCacheLost()
                ? "resending the " + prefix.depth() + "-token prefix took as long as a cache miss"
                : "inferred from a prefill of " + NumberFormats.formatFixed(prefillMs, 0) + " ms";
        return batch.stream()
                .map(response -> response.withFatalFault(fault, detail))
                .toList();
    }

    private List<ValidatedResponse> verifyFullHit(
            List<ValidatedResponse> batch, FilledPrefix prefix, TestCase testCase, ProbeSpec spec)
            throws InterruptedException {
        if (!profile.infersHitsFromTiming()
                || spec.depth() == 0
                || !batch.stream().allMatch(ValidatedResponse::hasValidPrefill)) {
            return batch;
        }
        int prefixTokens = prefix.tokenCounts().getFirst();
        PartialHitDetector.HalfProbeSender sender = index -> {
            filler.overheadMeter.resetCachedSuffix(spec.depth());
            ClientGroup.PromptFactory factory = client -> buildHalfProbe(client, spec, ~spec.seed() + index);
            var responses = clients.send(factory, getMaxTokens(testCase), spec.depth() + spec.pp(), spec.pp() / 2);
            List<ValidatedResponse> half =
                    clients.validator().validateBatch(responses, prefixTokens, prefix.overhead());
            return half.stream().allMatch(ValidatedResponse::isUsable)
                    ? PrefillMeasurement.of(half, prefixTokens, 0)
                    : null;
        };
        if (partialHitDetector.isFullHit(testCase, PrefillMeasurement.of(batch, prefixTokens, 0), sender)) {
            return batch;
        }
        String detail = "a probe of " + spec.pp() / 2 + " tokens took much more than half the time of " + spec.pp();
        return batch.stream()
                .map(response -> response.withAddedFault(Fault.PARTIAL_HIT, detail))
                .toList();
    }

    private Prompt buildProbe(PromptBuilder client, ProbeSpec spec) throws InterruptedException {
        return client.buildProbe(
                spec.withSeed(31 * spec.seed() + clients.prompts().indexOf(client)));
    }

    private Prompt buildHalfProbe(PromptBuilder client, ProbeSpec spec, long seed) throws InterruptedException {
        Prompt base = client.buildBasePrompt(spec.depth());
        return PartialHitDetector.createHalfProbe(base, buildProbe(client, spec.withSeed(seed)));
    }

    /** A cold sweep has no fills, so the probe's own token count calibrates the prefix length. */
    private ValidatedResponse updateColdPromptSize(ValidatedResponse response, int client, int depth, int pp) {
        if (response.isUsable() || response.validation().faults().contains(Fault.WRONG_SIZE)) {
            PromptBuilder prompts = clients.prompts().get(client);
            if (prompts.isTruncated(depth, response.getPromptTokens() - pp)) {
                return response.withFaults(
                        List.of(Fault.TRUNCATED), response.validation().detail());
            }
            prompts.updateTokenCount(depth, response.getPromptTokens() - pp);
        }
        return response;
    }

    /** If the server buffers its output and reports no prefill time, only a single token's TTFT marks the prefill's end. */
    private int getMaxTokens(TestCase testCase) {
        return profile.buffersOutput() && !profile.reportsPrefillTime() ? 1 : testCase.tg();
    }
}
