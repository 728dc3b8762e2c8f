package depthsweep.testing;

import static java.util.Objects.requireNonNullElse;

import depthsweep.common.Clock;
import depthsweep.plan.Dialect;
import depthsweep.testing.MockExchange.HttpMessage;
import depthsweep.testing.MockProtocol.ResponseTotals;
import depthsweep.testing.MockServer.RecordedRequest;
import depthsweep.testing.MockServerConfig.InjectedFault;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** The behaviour that {@link MockServer} and {@link SimulatedServer} share: endpoints, speeds and injected faults. */
final class MockBackend {
    private static final Set<Dialect> TOKENIZING_DIALECTS =
            EnumSet.of(Dialect.LLAMA_SERVER, Dialect.IK_LLAMA, Dialect.VLLM, Dialect.SGLANG);
    private static final Duration PING_INTERVAL = Duration.ofMillis(20);

    private static final long SPLIT_DELAY_NANOS = 100_000;

    private record PlainResponse(int status, Object body) {}

    private final MockServerConfig config;
    private final Clock clock;
    private final MockProtocol protocol;
    private final MockCache cache;
    private final MockModel model;
    private final MockSlots slots;
    private final Queue<Double> speedFractions = new ConcurrentLinkedQueue<>();
    private final Queue<RecordedRequest> recordedRequests = new ConcurrentLinkedQueue<>();
    private final AtomicInteger requestCount = new AtomicInteger();
    private final AtomicInteger injectedFaultCount = new AtomicInteger();
    private final AtomicInteger stallCount = new AtomicInteger();
    private volatile long lastDecodeEndNanos;
    private volatile boolean isLoaded;
    private volatile boolean recordsRequests = true;

    MockBackend(MockServerConfig config, Clock clock) {
        this.config = config;
        this.clock = clock;
        protocol = new MockProtocol(config);
        cache = new MockCache(config);
        model = new MockModel(config, cache);
        slots = new MockSlots(config.slots, clock);
        lastDecodeEndNanos = clock.nanoTime();
    }

    void disableRecording() {
        recordsRequests = false;
    }

    List<RecordedRequest> getRequests() {
        return List.copyOf(recordedRequests);
    }

    void clearCache() {
        cache.clear();
    }

    double getAchievedSpeedFraction() {
        return speedFractions.stream()
                .mapToDouble(Double::doubleValue)
                .average()
                .orElseThrow();
    }

    /** Throws {@code IOException} if the client disconnected, or if an injected fault closes the connection. */
    void respond(MockExchange exchange, HttpMessage message) throws IOException, InterruptedException {
        long arrivalNanos = clock.nanoTime();
        JsonNode body = JsonMapper.shared().readTree(message.body());
        PlainResponse response = dispatchRequest(message, body);
        if (response == null) {
            isLoaded = true;
            double jitterMs = requestCount.incrementAndGet() % 2 * config.jitterMs;
            double overheadMs = config.overheadMs + jitterMs + message.body().length / config.linkBytesPerMs;
            response = generate(exchange, body, arrivalNanos, arrivalNanos + toNanos(overheadMs));
        }
        if (response != null) {
            String serverHeader = switch (config.dialect) {
                case IK_LLAMA -> "ik_llama.cpp";
                case MLX -> "BaseHTTP/0.6 Python/3.12";
                default -> "mock";
            };
            exchange.respond(response.status(), serverHeader, response.body());
        }
    }

    /** Returns null for an acceptable generation request. */
    private @Nullable PlainResponse dispatchRequest(HttpMessage message, JsonNode body) {
        String authorization = message.headers().get("authorization");
        if (message.headers().containsKey("upgrade")) {
            return new PlainResponse(400, "Unsupported upgrade request.");
        }
        if (config.loading) {
            return buildError(503, "Loading model");
        }
        if (config.apiKey != null && !("Bearer " + config.apiKey).equals(authorization)) {
            return new PlainResponse(401, Map.of("error", "Invalid key " + authorization));
        }
        if (config.behindLlamaSwap && message.path().equals("/v1/models")) {
            return new PlainResponse(
                    200, MockProtocol.buildModelList(Map.of("id", config.model, "owned_by", "llama-swap")));
        }
        String upstream = config.behindLlamaSwap ? "/upstream/" + config.model : "";
        String path = message.path().startsWith(upstream) ? message.path().substring(upstream.length()) : "";
        Object result = callAuxiliaryEndpoint(path, body);
        if (result != null) {
            return new PlainResponse(200, result);
        }
        if (!protocol.isGenerationPath(path)) {
            return new PlainResponse(
                    config.dialect == Dialect.LM_STUDIO ? 200 : 404, Map.of("error", "Unexpected endpoint"));
        }
        if (config.rejectsLogprobs && MockModel.requestsLogprobs(body)) {
            return new PlainResponse(400, Map.of("error", "logprobs are not supported"));
        }
        return config.rejectsUnknownFields && body.has("ignore_eos")
                ? buildError(400, "Unrecognized request argument: ignore_eos")
                : null;
    }

    /** Returns the response body, or null unless the request is for metadata, templating, tokens or a cache flush. */
    private @Nullable Object callAuxiliaryEndpoint(String path, JsonNode body) {
        Object metadata = protocol.getMetadata(path, isLoaded);
        if (metadata != null) {
            return metadata;
        }
        if (path.equals("/apply-template")) {
            return Map.of("prompt", MockModel.applyTemplate(getMessage(body)));
        }
        if (body.has("_debug_render_only")) {
            String rendered = MockModel.applyTemplate(body.path("prompt").asString());
            return Map.of("_debug_info", Map.of("rendered_template", rendered));
        }
        if (path.endsWith("/tokenize") && body.has("messages")) {
            return Map.of("tokens", cache.tokenize(MockModel.applyTemplate(getMessage(body)), true));
        }
        if (path.endsWith("/tokenize") && TOKENIZING_DIALECTS.contains(config.dialect)) {
            boolean addsBos = body.path("add_special").asBoolean(false)
                    || body.path("add_special_tokens").asBoolean(false);
            String text =
                    body.path("content").asString("") + body.path("prompt").asString("");
            return Map.of("tokens", cache.tokenize(text, addsBos));
        }
        if (path.equals("/metrics") && config.hasMetrics) {
            return """
                    vllm:cache_config_info{cache_dtype="fp8",enable_prefix_caching="True"} 1.0
                    vllm:prefix_cache_queries_total{engine="0"} %s.0
                    vllm:prefix_cache_hits_total{engine="0"} %s.0
                    """.formatted(cache.queriedTokens, cache.hitTokens);
        }
        if (path.equals("/flush_cache")
                || (protocol.isGenerationPath(path) && body.path("keep_alive").isNumber())) {
            cache.clear();
            isLoaded = false;
            return Map.of();
        }
        return null;
    }

    private static PlainResponse buildError(int status, String message) {
        return new PlainResponse(status, Map.of("error", Map.of("message", message)));
    }

    private static String getMessage(JsonNode body) {
        return body.at("/messages/0/content").asString();
    }

    private int[] readPrompt(JsonNode body) {
        if (body.has("messages")) {
            return cache.tokenize(
                    "<s> system " + config.systemPrompt + " user " + getMessage(body) + " end assistant", true);
        }
        JsonNode prompt = Stream.of("prompt", "input_ids", "text")
                .filter(body::has)
                .map(body::path)
                .findFirst()
                .orElseThrow();
        return prompt.isArray()
                ? prompt.valueStream().mapToInt(JsonNode::intValue).toArray()
                : cache.tokenize(prompt.asString(), true);
    }

    /** Returns the error response, or null if it has streamed a response. */
    private @Nullable PlainResponse generate(MockExchange exchange, JsonNode body, long arrivalNanos, long readyNanos)
            throws IOException, InterruptedException {
        int maxTokens = Stream.of("max_tokens", "n_predict", "max_new_tokens", "num_predict")
                .flatMap(name -> body.findValues(name).stream())
                .findFirst()
                .orElseThrow()
                .asInt();
        int[] prompt = readPrompt(body);
        if (config.truncatesSilently) {
            prompt = Arrays.copyOf(prompt, Math.min(prompt.length, config.context));
        } else if (prompt.length + maxTokens > config.context) {
            return buildError(400, "This model's maximum context length is " + config.context);
        }
        InjectedFault fault = selectFault(prompt.length, maxTokens);
        if (fault == InjectedFault.TOO_MANY_REQUESTS || fault == InjectedFault.UNAVAILABLE) {
            return new PlainResponse(fault == InjectedFault.UNAVAILABLE ? 503 : 429, Map.of("error", "Try later"));
        }
        if (fault == InjectedFault.CLOSED_WITHOUT_RESPONSE) {
            throw new IOException("Injected fault " + fault);
        }
        if (fault == InjectedFault.CACHE_CLEARED) {
            cache.clear();
        }
        int cachedTokens = cache.store(
                prompt,
                body.path("cache_salt").asString(""),
                body.path("cache_prompt").asBoolean(true));
        long startNanos = slots.acquire() ? Math.max(readyNanos, clock.nanoTime()) : readyNanos;
        try {
            var request = new RecordedRequest(
                    body,
                    prompt,
                    cachedTokens,
                    maxTokens,
                    clock.toUnixMicros(arrivalNanos),
                    (startNanos - arrivalNanos) / 1e6);
            if (recordsRequests) {
                recordedRequests.add(request);
            }
            exchange.startStream();
            List<String> answer = model.generateAnswer(prompt);
            if (answer != null || MockModel.requestsLogprobs(body)) {
                writeFidelityEvents(exchange, request, requireNonNullElse(answer, List.of(" w")));
            } else {
                streamTokens(exchange, request, startNanos, fault == InjectedFault.CACHE_CLEARED ? null : fault);
            }
            exchange.endStream();
            return null;
        } finally {
            slots.release();
        }
    }

    private @Nullable InjectedFault selectFault(int promptTokens, int maxTokens) {
        boolean isAffected = config.fault != null
                && (config.injectsFaultIntoFills ? maxTokens == 1 : maxTokens > 2)
                && promptTokens >= config.faultMinPromptTokens
                && injectedFaultCount.getAndIncrement() < config.faultCount;
        return isAffected ? config.fault : null;
    }

    private void streamTokens(
            MockExchange exchange, RecordedRequest request, long startNanos, @Nullable InjectedFault fault)
            throws IOException, InterruptedException {
        if (config.roleChunkFirst) {
            exchange.writeChunk(protocol.formatRoleEvent(), false);
        }
        int promptTokens = request.prompt().length;
        int cachedTokens = request.cachedTokens();
        boolean isProbe = request.maxTokens() > 2;
        boolean isThrottled = isProbe && clock.nanoTime() - lastDecodeEndNanos < toNanos(config.coolDownMs);
        boolean stalls = isProbe
                && promptTokens >= config.stallMinPromptTokens
                && stallCount.getAndIncrement() < config.stallCount;
        double passMs = (isThrottled ? 2e3 : 1e3) / config.getDecodeRate(promptTokens);
        // A prefill takes at least one forward pass.
        double prefillMs = Math.max(passMs, config.getPrefillMs(cachedTokens, promptTokens - cachedTokens))
                + (stalls ? config.prefillStallMs : 0);
        int tokenCount = Math.min(request.maxTokens(), config.eosAfterTokens);
        var text = new StringBuilder();
        var pendingEvents = new StringBuilder();
        int sentLength = 0;
        long delayNanos = 0;
        var random = new Random(promptTokens);
        if (tokenCount <= config.unstreamedTokens) {
            sleepUntil(startNanos + toNanos(prefillMs + (tokenCount - 1) * passMs));
        }
        for (int token = 1 + config.unstreamedTokens; token <= tokenCount; token++) {
            text.append(token % config.textlessTokenInterval == 0 ? "" : generateTokenText(promptTokens, random));
            delayNanos += stalls && token == tokenCount / 2 ? toNanos(config.decodeStallMs) : 0;
            if (config.endsChunk(token, tokenCount)) {
                var totals = new ResponseTotals(promptTokens, cachedTokens, token, 0, 0, false);
                pendingEvents.append(protocol.formatTokenEvent(text.substring(sentLength), text.toString(), totals));
                long dueNanos = startNanos + toNanos(prefillMs + (token - 1) * passMs);
                sleepUntil(dueNanos + delayNanos);
                // Catching up after a late first token would raise the decode speed above the configured one.
                delayNanos = sentLength == 0 ? clock.nanoTime() - dueNanos : delayNanos;
                if (token == tokenCount && token > 2) {
                    double lateMs = (clock.nanoTime() - dueNanos - delayNanos) / 1e6;
                    speedFractions.add((token - 1) * passMs / ((token - 1) * passMs + lateMs));
                }
                sentLength = text.length();
                if (!config.buffered) {
                    exchange.writeChunk(pendingEvents.toString(), config.irregularFraming);
                    pendingEvents.setLength(0);
                }
            }
            if (fault != null && token == Math.max(1, tokenCount * 3 / 4)) {
                injectStreamFault(exchange, fault);
                return;
            }
        }
        sleepUntil(clock.nanoTime() + toNanos(config.finalEventDelayMs));
        lastDecodeEndNanos = isProbe ? clock.nanoTime() : lastDecodeEndNanos;
        double decodeMs = (tokenCount - 1) * passMs + (stalls ? config.decodeStallMs : 0);
        var totals = new ResponseTotals(
                promptTokens,
                cachedTokens,
                tokenCount + (tokenCount > 2 ? config.generatedCountError : 0),
                prefillMs * config.reportedPrefillFraction + (config.reportsDecodeAsPrefill ? decodeMs : 0),
                decodeMs,
                tokenCount < request.maxTokens());
        if (config.splitsBufferedStream) {
            int firstEventLength = pendingEvents.indexOf("\n\n") + 2;
            exchange.writeChunk(pendingEvents.substring(0, firstEventLength), false);
            pendingEvents.delete(0, firstEventLength);
            clock.sleep(Duration.ofNanos(SPLIT_DELAY_NANOS));
        }
        exchange.writeChunk(pendingEvents + protocol.formatFinalEvents(totals), config.irregularFraming);
    }

    private String generateTokenText(int promptTokens, Random random) {
        String word = promptTokens >= config.degenerateMinPromptTokens
                ? " the"
                : " " + (config.irregularFraming ? "語" : "w") + random.nextInt(10, 100);
        return word + "x".repeat(config.variesTokenLength ? random.nextInt(5) : 0);
    }

    /** Fidelity probes are not timed, so the response is immediate. */
    private void writeFidelityEvents(MockExchange exchange, RecordedRequest request, List<String> tokens)
            throws IOException {
        if (config.truncatesFidelityStreams) {
            return;
        }
        int tokenCount = Math.min(request.maxTokens(), tokens.size());
        String text = String.join("", tokens.subList(0, tokenCount));
        var totals = new ResponseTotals(
                request.prompt().length, request.cachedTokens(), tokenCount, 1, 1, tokenCount < request.maxTokens());
        String logprobsEvent = MockModel.requestsLogprobs(request.body())
                ? protocol.formatEvent(model.buildLogprobsEvent(request.body()))
                : "";
        exchange.writeChunk(
                logprobsEvent + protocol.formatTokenEvent(text, text, totals) + protocol.formatFinalEvents(totals),
                false);
    }

    private void injectStreamFault(MockExchange exchange, InjectedFault fault)
            throws IOException, InterruptedException {
        if (fault == InjectedFault.ERROR_IN_200) {
            exchange.writeChunk(
                    protocol.formatErrorEvent("CUDA error: out of memory") + protocol.formatLine("data: [DONE]"),
                    false);
        }
        // Sends comments until the client disconnects.
        while (fault == InjectedFault.STALL) {
            exchange.writeChunk(": ping\n\n", false);
            clock.sleep(PING_INTERVAL);
        }
    }

    private static long toNanos(double ms) {
        return Math.round(ms * 1e6);
    }

    private void sleepUntil(long deadlineNanos) throws InterruptedException {
        long remainingNanos = deadlineNanos - clock.nanoTime();
        if (remainingNanos > 0) {
            clock.sleep(Duration.ofNanos(remainingNanos));
        }
    }
}
