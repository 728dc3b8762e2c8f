package depthsweep.engine.validate;

import static java.util.Objects.requireNonNullElse;

import depthsweep.samplelog.entry.RequestTiming.Overhead;
import depthsweep.server.Prompt;
import depthsweep.server.Response;
import depthsweep.server.Usage;
import java.util.List;
import java.util.function.ToDoubleFunction;
import org.hipparchus.stat.StatUtils;
import org.jspecify.annotations.Nullable;

/**
 * Responses to overhead requests, which resend the cached prefix to a server that reports no prefill time or no cached
 * count. Their duration is a probe's minus the prefill of its new tokens. It includes any part of the prefix that the
 * server reprocesses, so the subtraction cancels that too.
 *
 * @param prefixTokens the server's token count of the prefix
 * @param responses empty if no overhead is subtracted
 */
public record OverheadSamples(int prefixTokens, List<Response> responses) {
    /** The slowest of this many samples is an outlier, which would inflate the uncertainty of later attempts. */
    private static final int SAMPLES_PER_OUTLIER = 8;

    /**
     * Returns the prefix plus one token that depends on {@code sequenceNumber}. Like a probe, it forces the server to
     * roll its cache back to the end of the prefix, which some servers can do only to an earlier checkpoint, or not at
     * all.
     */
    public static Prompt appendDivergingToken(Prompt prefix, int sequenceNumber) {
        return switch (prefix) {
            case Prompt.Text _ -> prefix.plus(new Prompt.Text(" " + (char) ('b' + sequenceNumber % 25)));
            case Prompt.Tokens(int[] ids) ->
                prefix.plus(new Prompt.Tokens(new int[] {ids[sequenceNumber % ids.length]}));
        };
    }

    /** Uses the client's TTFT, and {@code probeCachedTokens} if these responses have no cached count. */
    Overhead computeClientOverhead(@Nullable Integer probeCachedTokens, @Nullable Double forwardPassMs) {
        if (responses.isEmpty()) {
            return new Overhead(0, 0, 0, forwardPassMs);
        }
        Usage usage = responses.getLast().usage();
        Integer cachedTokens = usage.cachedTokens() == null ? probeCachedTokens : usage.cachedTokens();
        // The last prompt token is always processed, and is accounted for as one forward pass.
        int uncachedTokens =
                requireNonNullElse(usage.promptTokens(), prefixTokens) - 1 - requireNonNullElse(cachedTokens, 0);
        // Without a prefix, the template's tokens count as the probe's, although the subtraction removes their time.
        int reprocessedTokens = cachedTokens != null || prefixTokens == 0 ? Math.max(0, uncachedTokens) : 0;
        return summarize(Response::getFirstTokenMs, reprocessedTokens, forwardPassMs);
    }

    /** Uses the server's prefill time, which is the time that each probe spends on the prefix. */
    Overhead computeServerOverhead(@Nullable Double forwardPassMs) {
        return summarize(response -> requireNonNullElse(response.usage().prefillMs(), 0.0), 0, forwardPassMs);
    }

    private Overhead summarize(
            ToDoubleFunction<Response> toDurationMs, int reprocessedTokens, @Nullable Double forwardPassMs) {
        double[] durationsMs = responses.stream()
                .mapToDouble(toDurationMs)
                .sorted()
                .limit(responses.size() - responses.size() / SAMPLES_PER_OUTLIER)
                .toArray();
        double stdDevMs = Math.sqrt(StatUtils.variance(durationsMs));
        return new Overhead(StatUtils.percentile(durationsMs, 50), stdDevMs, reprocessedTokens, forwardPassMs);
    }

    /** The server's prefill time if it reports one, otherwise TTFT minus {@code emptyRequestMs}. */
    public static double computePrefillMs(Response response, double emptyRequestMs) {
        return requireNonNullElse(response.usage().prefillMs(), response.getFirstTokenMs() - emptyRequestMs);
    }

    public double[] computePrefillMs(double emptyRequestMs) {
        return responses.stream()
                .mapToDouble(response -> computePrefillMs(response, emptyRequestMs))
                .toArray();
    }
}
