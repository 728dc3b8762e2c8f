package depthsweep.server;

import depthsweep.samplelog.entry.Fingerprint;
import depthsweep.samplelog.entry.TopLogprobs;
import depthsweep.server.Capabilities.Feature;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Measures a server's {@link Fingerprint}. It replaces the cached prompt of one slot. */
public final class FingerprintProbe {
    /** Part of the stored format: a changed prompt would not match stored fingerprints. */
    private static final List<String> PROMPTS = List.of(
            "The harbour master counted 47 barrels and a lantern. Weeks later her nephew opened the",
            "Quartz 7 heron, violet 82 kettle; Oslo 3 saddle. Then came the",
            "def merge(left, right):\n    # Neither list is sorted, so we");

    /** After a one-token response, resending the prompt would abort llama-server on a hybrid model. */
    private static final int MAX_TOKENS = 2;

    private FingerprintProbe() {}

    /** Null if the server returns no logprobs. */
    public static @Nullable Fingerprint measureFingerprint(InferenceClient client, Timeouts timeouts)
            throws InterruptedException {
        boolean isolated = client.getCapabilities().has(Feature.CACHE_BYPASS)
                && client.getApi().checkSlotIsolation();
        Fingerprint first = requestFingerprint(client, timeouts);
        if (first.distributions().stream().noneMatch(TopLogprobs::hasTokens)) {
            return null;
        }
        if (!isolated) {
            return first;
        }
        double distance =
                first.computeDistance(requestFingerprint(client, timeouts)).orElse(Double.MAX_VALUE);
        return new Fingerprint(first.distributions(), distance <= Fingerprint.ROUNDING_TOLERANCE);
    }

    private static Fingerprint requestFingerprint(InferenceClient client, Timeouts timeouts)
            throws InterruptedException {
        List<TopLogprobs> distributions = new ArrayList<>();
        for (String prompt : PROMPTS) {
            Request request = Request.of(new Prompt.Text(prompt), MAX_TOKENS).withCache(false);
            Response response = client.prepareRequest(request.withPurpose(Request.Purpose.DISTRIBUTION))
                    .sendWithRetry(timeouts);
            if (response.failure() != null) {
                break;
            }
            distributions.add(Logprobs.getTopOrEmpty(response.logprobs()));
        }
        return new Fingerprint(distributions, false);
    }
}
