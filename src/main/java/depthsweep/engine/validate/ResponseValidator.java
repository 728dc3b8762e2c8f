package depthsweep.engine.validate;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import depthsweep.metrics.DecodeInterval;
import depthsweep.metrics.SampleValidator;
import depthsweep.plan.LatencyMode;
import depthsweep.prompt.PromptBuilder;
import depthsweep.samplelog.entry.Fault;
import depthsweep.samplelog.entry.OutputStats;
import depthsweep.samplelog.entry.RequestTiming;
import depthsweep.samplelog.entry.RequestTiming.Overhead;
import depthsweep.samplelog.entry.TestCase;
import depthsweep.samplelog.entry.TokenCounts;
import depthsweep.samplelog.entry.Validation;
import depthsweep.server.Response;
import depthsweep.server.Usage;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Validates the responses of one client group against their expected token counts, for every dialect. */
public final class ResponseValidator {
    /** Allows for tokens that two texts share by chance, or that the tokenizer merges at their boundary. */
    private static final int TOKEN_COUNT_TOLERANCE = 4;

    /**
     * The expected counts of one request.
     *
     * @param promptTokens the nominal prompt size
     * @param prefixTokens the server's count of the leading tokens that should be cached
     * @param newTokens the tokens after the prefix, if known more precisely than {@code promptTokens}
     */
    public record ExpectedTokenCounts(
            int promptTokens, int prefixTokens, @Nullable Integer newTokens, TestCase testCase) {}

    private final ServerProfile profile;
    private final PromptBuilder prompts;
    private final LatencyMode latencyMode;

    /** The latest time per generated token, for a response that is too short to have its own. */
    private @Nullable Double forwardPassMs;

    public ResponseValidator(ServerProfile profile, PromptBuilder prompts, LatencyMode latencyMode) {
        this.profile = profile;
        this.prompts = prompts;
        this.latencyMode = latencyMode;
        forwardPassMs = profile.forwardPassMs();
    }

    /** Checks only that the response is complete, untruncated and has token counts. */
    public ValidatedResponse validateCompletion(
            Response response, int prefixTokens, @Nullable OverheadSamples overhead) {
        Usage usage = response.usage();
        ChunkTimings chunks = profile.computeChunkTimings(response);
        RequestTiming timing =
                chunks.toTiming(response, overhead == null ? null : computeOverhead(usage, chunks, overhead));
        Integer prompt = usage.promptTokens();
        // Without a cached count, assumes a full hit: the time of any reprocessed tokens is part of the overhead.
        Integer processed = prompt == null ? null : prompt - requireNonNullElse(usage.cachedTokens(), prefixTokens);
        var counts = new TokenCounts(
                prompt,
                usage.cachedTokens(),
                processed,
                usage.generatedTokens(),
                usage.draftedTokens(),
                usage.acceptedTokens());
        var validated = new ValidatedResponse(counts, timing, createOutputStats(response, chunks), Validation.VALID);
        Response.Failure failure = response.failure();
        if (failure != null) {
            return validated.withFatalFault(failure.fault(), failure.detail());
        }
        if (prompt == null || usage.generatedTokens() == null) {
            return validated.withFatalFault(Fault.NO_COUNTS, "the stream had no usage");
        }
        return response.truncated()
                ? validated.withFatalFault(
                        Fault.TRUNCATED, "the response has truncated=true, with " + prompt + " prompt tokens")
                : validated;
    }

    public List<ValidatedResponse> validateBatch(
            List<Response> responses, int prefixTokens, @Nullable OverheadSamples overhead) {
        return responses.stream()
                .map(response -> validateCompletion(response, prefixTokens, overhead))
                .toList();
    }

    public ValidatedResponse validateFill(Response response, PromptBuilder client, int cachedTokens, int depth) {
        ValidatedResponse validated = validateCompletion(response, cachedTokens, null);
        int promptTokens = validated.getPromptTokens();
        return client.isTruncated(depth, promptTokens)
                ? validated.withFatalFault(Fault.TRUNCATED, describePromptSize(promptTokens, depth))
                : validated;
    }

    /** Checks completion, prompt size, the reported cache hit, and the validity of the prefill and decode rates. */
    public ValidatedResponse validateProbe(
            Response response, ExpectedTokenCounts expected, @Nullable OverheadSamples overhead) {
        ChunkTimings chunks = profile.computeChunkTimings(response);
        forwardPassMs = getForwardPassMs(chunks);
        ValidatedResponse validated = validateCompletion(response, expected.prefixTokens(), overhead);
        validated = validateCacheHit(validatePromptSize(validated, expected), expected.prefixTokens());
        if (profile.hasHiddenTokens(response)) {
            validated = validated.withFatalFault(
                    Fault.HIDDEN_TOKENS, "disable the model's reasoning, or make the server stream it");
        }
        if (!validated.isUsable()) {
            return validated;
        }
        TestCase testCase = expected.testCase();
        int generatedTokens = requireNonNull(validated.counts().generated());
        DecodeInterval interval = DecodeInterval.of(validated.timing());
        List<Fault> rateFaults = new ArrayList<>();
        if (!profile.reportsPrefillTime() && chunks.isBuffered()) {
            rateFaults.add(Fault.NO_PREFILL_TIME);
        }
        if (profile.buffersOutput() && !profile.reportsPrefillTime()) {
            rateFaults.add(Fault.ONE_CHUNK);
        } else if (2 * generatedTokens < testCase.tg()) {
            rateFaults.add(Fault.TOO_FEW_TOKENS);
        } else if (SampleValidator.hasCountConflict(testCase, generatedTokens, response.countEvents())) {
            rateFaults.add(Fault.COUNT_CONFLICT);
        } else if (interval != null
                && interval.timeSource() == DecodeInterval.TimeSource.STREAM
                && chunks.isCountUncertain()) {
            rateFaults.add(Fault.TOO_FEW_CHUNKS);
        }
        List<Fault> faults =
                SampleValidator.addDetectedFaults(rateFaults, testCase, validated.counts(), validated.timing());
        String detail = generatedTokens + " tokens arrived in " + chunks.arrivalMicros().length + " chunks";
        return validated.withFaults(faults, faults.isEmpty() ? null : detail);
    }

    private ValidatedResponse validatePromptSize(ValidatedResponse validated, ExpectedTokenCounts expected) {
        int actual = validated.getPromptTokens();
        int nominal = expected.promptTokens();
        Integer newTokens = expected.newTokens();
        // Compares the new tokens alone: at a large depth, 1% of the prompt can exceed the whole probe.
        boolean isTruncated = prompts.hasExactSizes()
                ? actual < nominal
                : newTokens != null && actual - expected.prefixTokens() < 0.95 * newTokens - TOKEN_COUNT_TOLERANCE;
        if (isTruncated || Math.abs(actual - nominal) > Math.max(TOKEN_COUNT_TOLERANCE, 0.01 * nominal)) {
            Fault fault = isTruncated ? Fault.TRUNCATED : Fault.WRONG_SIZE;
            return validated.withFatalFault(fault, describePromptSize(actual, nominal));
        }
        return validated;
    }

    private ValidatedResponse validateCacheHit(ValidatedResponse validated, int prefixTokens) {
        Integer cachedTokens = validated.counts().cached();
        if (cachedTokens == null) {
            return validated;
        }
        String detail = describeCacheHit(cachedTokens, prefixTokens);
        if (cachedTokens > Math.max(prefixTokens, prompts.getCommonTokenCount()) + TOKEN_COUNT_TOLERANCE) {
            return validated.withFatalFault(Fault.UNEXPECTED_HIT, detail);
        }
        return profile.isCacheMiss(cachedTokens, prefixTokens)
                ? validated.withFatalFault(Fault.CACHE_LOST, detail)
                : validated;
    }

    private static String describePromptSize(int actual, int expected) {
        return "the server counted " + actual + " prompt tokens, not " + expected;
    }

    public static String describeCacheHit(int actual, int expected) {
        return actual + " tokens came from the cache, not " + expected;
    }

    private @Nullable Double getForwardPassMs(ChunkTimings chunks) {
        Double measuredMs = chunks.computeForwardPassMs();
        return measuredMs == null ? forwardPassMs : measuredMs;
    }

    private @Nullable Overhead computeOverhead(Usage usage, ChunkTimings chunks, OverheadSamples samples) {
        Double passMs = getForwardPassMs(chunks);
        if (usage.prefillMs() != null) {
            boolean hasPrefixTime =
                    samples.prefixTokens() > 0 && !samples.responses().isEmpty();
            return usage.cachedTokens() == null && hasPrefixTime ? samples.computeServerOverhead(passMs) : null;
        }
        if (latencyMode == LatencyMode.NONE) {
            return new Overhead(0, 0, 0, passMs);
        }
        Overhead overhead = samples.computeClientOverhead(usage.cachedTokens(), passMs);
        double uncertaintyMs = overhead.uncertaintyMs() + chunks.estimateFirstChunkErrorMs();
        return new Overhead(overhead.ms(), uncertaintyMs, overhead.tokens(), passMs);
    }

    private static OutputStats createOutputStats(Response response, ChunkTimings chunks) {
        int contentChars = 0;
        int reasoningChars = 0;
        double estimatedTokens = 0;
        for (int i = 0; i < response.chunks().size(); i++) {
            Response.Chunk chunk = response.chunks().get(i);
            contentChars += chunk.contentChars();
            reasoningChars += chunk.reasoningChars();
            estimatedTokens += chunks.tokenCounts()[i] * chunk.reasoningChars() / Math.max(1, chunk.countChars());
        }
        Usage usage = response.usage();
        int reasoningTokens = requireNonNullElse(usage.reasoningTokens(), (int) Math.round(estimatedTokens));
        var outputClass =
                OutputClassifier.classifyOutput(response.text(), requireNonNullElse(usage.generatedTokens(), 0));
        return new OutputStats(response.finishReason(), contentChars, reasoningChars, reasoningTokens, outputClass);
    }
}
