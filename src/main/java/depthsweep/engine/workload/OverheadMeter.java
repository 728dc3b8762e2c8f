package depthsweep.engine.workload;

import static java.util.Objects.requireNonNullElse;

import depthsweep.engine.request.RequestDispatcher;
import depthsweep.engine.validate.OverheadSamples;
import depthsweep.engine.validate.ServerProfile;
import depthsweep.plan.LatencyMode;
import depthsweep.prompt.PromptBuilder;
import depthsweep.samplelog.entry.SessionInfo.CacheVerificationMode;
import depthsweep.samplelog.entry.TestCase;
import depthsweep.server.Capabilities;
import depthsweep.server.Capabilities.Feature;
import depthsweep.server.Prompt;
import depthsweep.server.Response;
import depthsweep.server.http.PreparedRequest;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.hipparchus.stat.StatUtils;
import org.jspecify.annotations.Nullable;

/** Sends overhead requests, which resend a cached prefix; see {@link OverheadSamples}. */
public final class OverheadMeter {
    private static final int REQUEST_COUNT = 4;

    private final ClientGroup clients;
    private final ServerProfile profile;
    private final RequestDispatcher dispatcher;
    private int sequenceNumber;
    private OverheadSamples latest = new OverheadSamples(0, List.of());

    OverheadMeter(ClientGroup clients) {
        this.clients = clients;
        profile = clients.context().profile();
        dispatcher = clients.context().dispatcher();
    }

    /** Returns null if the server's own prefill time and cached count suffice, or if too few requests succeeded. */
    @Nullable
    OverheadSamples measureOverhead(TestCase testCase, int depth, int prefixTokens) throws InterruptedException {
        boolean subtractsOverhead = !profile.reportsPrefillTime()
                && clients.context().settings().execution().latencyMode() != LatencyMode.NONE;
        if (!subtractsOverhead && !needsMissCheck(depth)) {
            return profile.reportsPrefillTime() ? null : new OverheadSamples(prefixTokens, List.of());
        }
        subtractsOverhead |= profile.infersHitsFromTiming();
        PromptBuilder client = clients.prompts().getFirst();
        int prefixBytes =
                clients.prepare(client.buildPrefix(testCase.depth()), 1).getBodySize();
        int probeBytes = prefixBytes + (int) (testCase.pp() * profile.bytesPerToken());
        // A retry adds to the existing samples: replacing them until they happened to agree would bias the estimate.
        boolean isRetry = depth > 0 && latest.prefixTokens() == prefixTokens && !isCacheMiss(latest);
        List<Response> responses = new ArrayList<>(isRetry ? latest.responses() : List.of());
        resetCachedSuffix(depth);
        for (int i = 0; i < (subtractsOverhead ? REQUEST_COUNT : 1); i++) {
            responses.add(dispatcher.send(prepareRequest(client, depth).padTo(probeBytes), Math.max(1, depth), 0));
        }
        responses.removeIf(response -> response.failure() != null);
        latest = new OverheadSamples(prefixTokens, responses);
        return responses.size() < (subtractsOverhead ? 2 : 1) ? null : latest;
    }

    /** Returns the median prefill time of the latest overhead requests, minus one forward pass. */
    double estimateReprocessingMs() {
        double[] prefillMs = latest.computePrefillMs(profile.emptyRequestMs());
        return prefillMs.length == 0
                ? 0
                : StatUtils.percentile(prefillMs, 50) - requireNonNullElse(profile.forwardPassMs(), 0.0);
    }

    /** If hits are inferred from timing, makes each timed request start from the same cache state. */
    public void resetCachedSuffix(int depth) throws InterruptedException {
        if (depth > 0 && profile.infersHitsFromTiming()) {
            for (PromptBuilder client : clients.prompts()) {
                dispatcher.send(prepareRequest(client, depth), depth, 0);
            }
        }
    }

    /** Tests every client: those that share a slot evict each other, which the first one's requests may not show. */
    boolean hasCacheMiss(OverheadSamples firstClient, int depth, List<Integer> tokenCounts)
            throws InterruptedException {
        if (!needsMissCheck(depth)) {
            return false;
        }
        boolean isMiss = isCacheMiss(firstClient);
        for (int i = 1; i < tokenCounts.size() && !isMiss; i++) {
            Response response = dispatcher.send(prepareRequest(clients.prompts().get(i), depth), depth, 0);
            isMiss = response.failure() == null
                    && isCacheMiss(new OverheadSamples(tokenCounts.get(i), List.of(response)));
        }
        return isMiss;
    }

    private boolean needsMissCheck(int depth) {
        return depth > 0 && profile.verificationMode() != CacheVerificationMode.REPORTED;
    }

    /** Whether the slowest request took longer than a block and a checkpoint, or half the prefix, take to prefill. */
    private boolean isCacheMiss(OverheadSamples overhead) {
        double maxMs = Arrays.stream(overhead.computePrefillMs(profile.emptyRequestMs()))
                .max()
                .orElse(0);
        int maxTokens =
                profile.blockSize() + Math.max(Capabilities.CHECKPOINT_ROLLBACK_TOKENS, overhead.prefixTokens() / 2);
        return maxMs / profile.prefillMsPerToken() > maxTokens;
    }

    private PreparedRequest prepareRequest(PromptBuilder client, int depth) throws InterruptedException {
        // A chat probe diverges from the cached prompt before the end of the template.
        boolean diverges = dispatcher.server().getCapabilities().has(Feature.CHAT_TEMPLATE)
                || (depth > 0 && profile.infersHitsFromTiming());
        Prompt prefix = client.buildPrefix(depth);
        return clients.prepare(diverges ? OverheadSamples.appendDivergingToken(prefix, sequenceNumber++) : prefix, 1);
    }
}
