package depthsweep.engine.workload;

import depthsweep.engine.request.PendingRequest;
import depthsweep.engine.validate.ResponseValidator;
import depthsweep.engine.validate.TimingCacheVerifier;
import depthsweep.prompt.Nonces;
import depthsweep.prompt.PromptBuilder;
import depthsweep.server.Capabilities.Feature;
import depthsweep.server.Prompt;
import depthsweep.server.Request;
import depthsweep.server.Response;
import depthsweep.server.http.PreparedRequest;
import java.util.ArrayList;
import java.util.List;

/** The concurrent clients of one concurrency level: a prompt builder for each, and the validation of their responses. */
public record ClientGroup(
        SessionContext context,
        List<PromptBuilder> prompts,
        ResponseValidator validator,
        TimingCacheVerifier timingVerifier) {
    public interface PromptFactory {
        Prompt createPrompt(PromptBuilder client) throws InterruptedException;
    }

    public static ClientGroup of(SessionContext context, List<PromptBuilder> prompts) {
        var validator = new ResponseValidator(
                context.profile(),
                prompts.getFirst(),
                context.settings().execution().latencyMode());
        Double warmUpMsPerToken = prompts.size() == 1 ? context.profile().prefillMsPerToken() : null;
        return new ClientGroup(context, prompts, validator, new TimingCacheVerifier(warmUpMsPerToken));
    }

    /** Makes the next prompts miss the cache in a cold sweep, if the server cannot be told to ignore it. */
    public void replaceNonces() throws InterruptedException {
        if (context.profile().isCold() && !context.getServer().getCapabilities().has(Feature.CACHE_BYPASS)) {
            for (PromptBuilder client : prompts) {
                client.setNonce(Nonces.generateNonce());
            }
        }
    }

    public List<PendingRequest> prepareRequests(PromptFactory factory, int maxTokens, int promptTokens, int newTokens)
            throws InterruptedException {
        List<PendingRequest> requests = new ArrayList<>();
        for (PromptBuilder client : prompts) {
            requests.add(new PendingRequest(prepare(factory.createPrompt(client), maxTokens), promptTokens, newTokens));
        }
        return requests;
    }

    /** Sends one untimed request per client. */
    public List<Response> send(PromptFactory factory, int maxTokens, int promptTokens, int newTokens)
            throws InterruptedException {
        return context.dispatcher().send(prepareRequests(factory, maxTokens, promptTokens, newTokens));
    }

    PreparedRequest prepare(Prompt prompt, int maxTokens) {
        var request = Request.of(prompt, maxTokens)
                .withCache(!context.profile().isCold())
                .withExclusive(prompts.size() == 1);
        return context.getServer().prepareRequest(request);
    }
}
