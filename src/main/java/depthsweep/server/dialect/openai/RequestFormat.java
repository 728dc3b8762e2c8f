package depthsweep.server.dialect.openai;

/** Ordered from the most control over generation to the widest compatibility. */
public enum RequestFormat {
    COMPLETION,
    COMPLETION_SEEDED,
    COMPLETION_PLAIN,
    CHAT,
    CHAT_SEEDED,
    CHAT_PLAIN,
    CHAT_MAX_COMPLETION_TOKENS;

    boolean usesChat() {
        return compareTo(CHAT) >= 0;
    }

    boolean sendsIgnoreEos() {
        return this == COMPLETION || this == CHAT;
    }

    boolean sendsSeed() {
        return sendsIgnoreEos() || this == COMPLETION_SEEDED || this == CHAT_SEEDED;
    }

    String getMaxTokensField() {
        return this == CHAT_MAX_COMPLETION_TOKENS ? "max_completion_tokens" : "max_tokens";
    }
}
