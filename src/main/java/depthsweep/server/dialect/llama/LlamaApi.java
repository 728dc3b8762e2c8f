package depthsweep.server.dialect.llama;

import static depthsweep.server.http.JsonValues.newObject;

import depthsweep.server.dialect.TokenizerEndpoint;
import depthsweep.server.http.HttpEndpoint;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/** Adds the endpoints that need prompts as token ids. */
public class LlamaApi extends LlamaBackend implements TokenizerEndpoint {
    public LlamaApi(HttpEndpoint http, String model) {
        super(http, model);
    }

    @Override
    public String model() {
        return model;
    }

    @Override
    public int @Nullable [] tokenize(String text, boolean addSpecialTokens) throws InterruptedException {
        return tokenize(text, addSpecialTokens, false);
    }

    private int @Nullable [] tokenize(String text, boolean addSpecial, boolean parseSpecial)
            throws InterruptedException {
        ObjectNode body = newObject().put("model", model).put("content", text);
        body.put("add_special", addSpecial).put("parse_special", parseSpecial);
        return TokenizerEndpoint.parseTokens(http.post("/tokenize", body));
    }

    /** Only chats reach this method, since {@link #tokenize(String, boolean)} is overridden. */
    @Override
    public int @Nullable [] requestTokens(ObjectNode chatRequest) throws InterruptedException {
        String rendered =
                http.post("/apply-template", chatRequest).json().path("prompt").stringValue(null);
        return rendered == null ? null : tokenize(rendered, false, true);
    }

    /** A slot holds one prompt, which the warm-up replaces. */
    @Override
    public boolean resetCache() {
        return true;
    }
}
