package depthsweep.engine.request;

import depthsweep.server.http.PreparedRequest;

/** One client's request, with the token counts that determine its timeouts. */
public record PendingRequest(PreparedRequest prepared, int promptTokens, int newTokens) {}
