package depthsweep.server.dialect.vllm;

import depthsweep.common.UserException;
import depthsweep.server.CacheCounters;
import depthsweep.server.Capabilities;
import depthsweep.server.Capabilities.Feature;
import depthsweep.server.Request;
import depthsweep.server.ServerProtocol.SamplingParameters;
import depthsweep.server.dialect.TokenizerEndpoint;
import depthsweep.server.dialect.openai.OpenAiProtocol;
import depthsweep.server.dialect.openai.RequestFormat;
import depthsweep.server.http.HttpEndpoint;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/** OpenAI completions with token ids. A new {@code cache_salt} makes all earlier prompts unreachable. */
final class VllmProtocol extends OpenAiProtocol implements TokenizerEndpoint {
    private static final Pattern CACHE_COUNTER = Pattern.compile(
            "vllm:prefix_cache_(queries|hits)(?:_total)?(?:\\{.*})? (\\d+(?:\\.\\d*)?(?:[eE]\\+?\\d+)?)");

    private final HttpEndpoint http;
    private final int maxCacheBlockTokens;
    private UUID salt = UUID.randomUUID();

    VllmProtocol(HttpEndpoint http, String model, int maxCacheBlockTokens) {
        super(model, "/v1", RequestFormat.COMPLETION);
        this.http = http;
        this.maxCacheBlockTokens = maxCacheBlockTokens;
    }

    @Override
    public Capabilities getCapabilities() {
        return Capabilities.of(maxCacheBlockTokens, Feature.CACHE_BYPASS, Feature.SAFE_RESEND);
    }

    @Override
    public ObjectNode buildBody(Request request, SamplingParameters sampling) {
        ObjectNode body = super.buildBody(request, sampling);
        body.put("cache_salt", (request.usesCache() ? salt : UUID.randomUUID()).toString());
        body.withObjectProperty("stream_options").put("continuous_usage_stats", true);
        return request.needsLogprobs() ? body.put("return_tokens_as_token_ids", true) : body;
    }

    @Override
    public int @Nullable [] requestTokens(ObjectNode body) throws InterruptedException {
        return TokenizerEndpoint.parseTokens(http.post("/tokenize", body));
    }

    @Override
    public boolean resetCache() {
        salt = UUID.randomUUID();
        return true;
    }

    @Override
    public @Nullable CacheCounters fetchCacheCounters() throws InterruptedException {
        Map<String, Long> totals = new HashMap<>();
        fetchMetrics(http)
                .map(CACHE_COUNTER::matcher)
                .filter(Matcher::matches)
                .forEach(match -> totals.merge(match.group(1), (long) Double.parseDouble(match.group(2)), Long::sum));
        Long queried = totals.get("queries");
        Long hit = totals.get("hits");
        return queried == null || hit == null ? null : new CacheCounters(queried, hit);
    }

    static Stream<String> fetchMetrics(HttpEndpoint http) throws InterruptedException {
        try {
            return http.get("/metrics").text().lines();
        } catch (UserException _) {
            return Stream.empty();
        }
    }
}
