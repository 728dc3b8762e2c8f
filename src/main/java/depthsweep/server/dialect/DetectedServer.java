package depthsweep.server.dialect;

import depthsweep.samplelog.entry.ServerInfo;
import depthsweep.server.ServerApi;
import depthsweep.server.ServerProtocol;
import depthsweep.server.http.HttpEndpoint;
import java.util.List;

/**
 * The result of detection.
 *
 * @param http differs from the user's base URL behind a proxy
 * @param options select the same server and model if detection is repeated at {@code http}
 * @param protocols in order of preference
 */
public record DetectedServer(
        HttpEndpoint http, ConnectOptions options, ServerInfo info, ServerApi api, List<ServerProtocol> protocols) {}
