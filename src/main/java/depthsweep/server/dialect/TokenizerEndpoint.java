package depthsweep.server.dialect;

import static depthsweep.server.http.JsonValues.newObject;

import depthsweep.common.UserException;
import depthsweep.server.ChatTemplate;
import depthsweep.server.Prompt;
import depthsweep.server.ServerApi;
import depthsweep.server.Tokenizer;
import depthsweep.server.http.HttpEndpoint.JsonResponse;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Derives the {@link Tokenizer} and the {@link ChatTemplate} from a server's tokenization endpoint. */
public interface TokenizerEndpoint extends ServerApi {
    String model();

    /** Sends a tokenization request that has a {@code prompt} or chat {@code messages}. Null if it fails. */
    int @Nullable [] requestTokens(ObjectNode body) throws InterruptedException;

    default int @Nullable [] tokenize(String text, boolean addSpecialTokens) throws InterruptedException {
        ObjectNode body = newObject().put("model", model()).put("prompt", text);
        return requestTokens(body.put("add_special_tokens", addSpecialTokens));
    }

    @Override
    default @Nullable Tokenizer fetchTokenizer() throws InterruptedException {
        return tokenize("a", false) == null ? null : this::requireTokens;
    }

    private int[] requireTokens(String text, boolean addSpecialTokens) throws InterruptedException {
        int[] tokens = tokenize(text, addSpecialTokens);
        if (tokens == null || tokens.length == 0) {
            throw new UserException(
                    "The server's tokenizer returned no tokens. Check its log, or use --server openai.");
        }
        return tokens;
    }

    /** The template is the common prefix and suffix of two chats. BOS is omitted, since the prompt prefix has one. */
    @Override
    default @Nullable ChatTemplate fetchChatTemplate() throws InterruptedException {
        int[] first = tokenizeMessage("one");
        int[] second = first == null ? null : tokenizeMessage("What");
        if (first == null || second == null || Arrays.equals(first, second)) {
            return null;
        }
        int headEnd = Arrays.mismatch(first, second);
        int tailStart = first.length;
        for (int i = second.length; i > headEnd && tailStart > headEnd && second[i - 1] == first[tailStart - 1]; i--) {
            tailStart--;
        }
        Tokenizer tokenizer = this::requireTokens;
        int[] bos = tokenizer.fetchLeadingTokens();
        boolean hasBos = headEnd >= bos.length && Arrays.equals(first, 0, bos.length, bos, 0, bos.length);
        return new ChatTemplate(
                new Prompt.Tokens(Arrays.copyOfRange(first, hasBos ? bos.length : 0, headEnd)),
                new Prompt.Tokens(Arrays.copyOfRange(first, tailStart, first.length)));
    }

    private int @Nullable [] tokenizeMessage(String message) throws InterruptedException {
        ObjectNode body = newObject().put("model", model()).put("add_generation_prompt", true);
        body.putObject("chat_template_kwargs").put("enable_thinking", false);
        body.putArray("messages").addObject().put("role", "user").put("content", message);
        return requestTokens(body);
    }

    static int @Nullable [] parseTokens(JsonResponse response) {
        JsonNode tokens = response.json().path("tokens");
        return tokens.isArray() && tokens.valueStream().allMatch(JsonNode::isInt)
                ? tokens.valueStream().mapToInt(JsonNode::intValue).toArray()
                : null;
    }
}
