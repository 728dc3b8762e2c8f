package depthsweep.server;

/** The text or tokens that a model's chat template puts before and after a user message. */
public record ChatTemplate(Prompt head, Prompt tail) {}
