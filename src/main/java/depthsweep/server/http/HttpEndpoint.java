package depthsweep.server.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import depthsweep.common.Clock;
import depthsweep.common.UserException;
import depthsweep.server.Timeouts;
import java.io.IOException;
import java.net.ConnectException;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpTimeoutException;
import java.nio.channels.UnresolvedAddressException;
import java.time.Duration;
import java.util.Base64;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import javax.net.ssl.SSLException;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;
import tools.jackson.databind.node.ObjectNode;

/** One server's base URL and credentials. Sends the requests that are not timed. */
public final class HttpEndpoint {
    private static final Duration DEFAULT_TIMEOUT = Duration.ofSeconds(8);
    private static final int MAX_RESPONSE_BYTES = 64 << 20;

    final Transport transport;
    private final String rootUrl;
    private final String query;
    private final @Nullable String authorization;
    private final Duration timeout;

    public record JsonResponse(int status, String server, String text, JsonNode json) {}

    /** The server requires an API key, or rejected the one that was sent. */
    public static final class UnauthorizedException extends UserException {
        public final int status;

        private UnauthorizedException(int status, String message) {
            super(message);
            this.status = status;
        }
    }

    /** No HTTP response was received. The cause is an {@code IOException} unless the request timed out. */
    public static final class UnreachableException extends UserException {
        private UnreachableException(String reason, String rootUrl, Exception cause) {
            // Reports include only the first line, so the URL is on the second.
            super("""
                    Cannot reach the server: %s.
                    Start it at %s, or set --base-url. To try depthsweep without a server, run: depthsweep demo\
                    """.formatted(reason, rootUrl), cause);
        }
    }

    private HttpEndpoint(
            Transport transport, String rootUrl, String query, @Nullable String authorization, Duration timeout) {
        this.transport = transport;
        this.rootUrl = rootUrl;
        this.query = query;
        this.authorization = authorization;
        this.timeout = timeout;
    }

    public static HttpEndpoint of(Transport transport, String baseUrl, @Nullable String apiKey) {
        URI uri = URI.create(baseUrl);
        String authorization = null;
        if (apiKey != null) {
            // The JDK's exception for an invalid header value would contain the key.
            if (!apiKey.strip().matches("[ -~]+")) {
                throw new UserException("The API key must be non-empty printable ASCII. Check --api-key.");
            }
            authorization = "Bearer " + apiKey.strip();
        } else if (uri.getUserInfo() != null) {
            byte[] credentials = uri.getUserInfo().getBytes(UTF_8);
            authorization = "Basic " + Base64.getEncoder().encodeToString(credentials);
        }
        String rootUrl = uri.getScheme() + "://" + uri.getRawAuthority().replaceFirst("^.*@", "")
                + uri.getRawPath().replaceFirst("(/v1)?/*$", "");
        String query = requireNonNullElse(uri.getRawQuery(), "");
        return new HttpEndpoint(transport, rootUrl, query, authorization, DEFAULT_TIMEOUT);
    }

    public Clock getClock() {
        return transport.getClock();
    }

    public HttpEndpoint resolve(String path) {
        return new HttpEndpoint(transport, rootUrl + path, query, authorization, timeout);
    }

    /** For requests that may load a model or be queued. */
    public HttpEndpoint withLongTimeout() {
        return new HttpEndpoint(transport, rootUrl, query, authorization, Timeouts.LOADING.firstToken());
    }

    public static String encode(String value) {
        return URLEncoder.encode(value, UTF_8).replace("+", "%20");
    }

    private HttpRequest.Builder newRequest(String path) {
        String querySuffix = query.isEmpty() ? "" : (path.contains("?") ? "&" : "?") + query;
        HttpRequest.Builder request = HttpRequest.newBuilder(URI.create(rootUrl + path + querySuffix));
        return authorization == null ? request : request.header("Authorization", authorization);
    }

    HttpRequest newPostRequest(String path, byte[] json) {
        return newRequest(path)
                .header("Content-Type", "application/json")
                .POST(HttpRequest.BodyPublishers.ofByteArray(json))
                .build();
    }

    public JsonResponse get(String path) throws InterruptedException {
        return send(newRequest(path).build());
    }

    /** Returns a missing node if the server does not authorize this key for {@code path}. */
    public JsonNode getOptionalJson(String path) throws InterruptedException {
        try {
            return get(path).json();
        } catch (UnauthorizedException _) {
            return MissingNode.getInstance();
        }
    }

    public JsonResponse post(String path, ObjectNode body) throws InterruptedException {
        return withLongTimeout().send(newPostRequest(path, JsonValues.MAPPER.writeValueAsBytes(body)));
    }

    /** Returns whether the server authorized the request and returned HTTP 200. */
    public boolean tryPost(String path, ObjectNode body) throws InterruptedException {
        try {
            return post(path, body).status() == 200;
        } catch (UnauthorizedException _) {
            return false;
        }
    }

    private JsonResponse send(HttpRequest request) throws InterruptedException {
        var handler = HttpResponse.BodyHandlers.limiting(HttpResponse.BodyHandlers.ofString(), MAX_RESPONSE_BYTES);
        // The server may have closed an idle pooled connection. All of these requests are idempotent.
        for (boolean isRetry = false; ; isRetry = true) {
            var future = transport.sendAsync(request, handler);
            try {
                HttpResponse<String> response = getClock().await(future, timeout);
                requireAuthorized(response.statusCode());
                String server = response.headers().firstValue("Server").orElse("");
                String text = response.body();
                return new JsonResponse(response.statusCode(), server, text, JsonValues.parse(text));
            } catch (TimeoutException e) {
                throw new UnreachableException("no response within " + timeout.toSeconds() + " s", rootUrl, e);
            } catch (ExecutionException e) {
                boolean isTimeout = e.getCause() instanceof HttpTimeoutException;
                if (isTimeout || isRetry) {
                    throw new UnreachableException(describeFailure(e), rootUrl, isTimeout ? e : new IOException(e));
                }
            } finally {
                future.cancel(true);
            }
        }
    }

    void requireAuthorized(int status) {
        if (status == 401 || status == 403) {
            String message = authorization == null
                    ? "The server requires an API key (HTTP %s). Set --api-key."
                    : "The server rejected the API key (HTTP %s). Check that --api-key matches the server's key.";
            throw new UnauthorizedException(status, message.formatted(status));
        }
    }

    /** The description contains no host name, because it can appear in a report. */
    static String describeFailure(Throwable failure) {
        if (ExceptionUtils.indexOfType(failure, UnresolvedAddressException.class) >= 0) {
            return "the host name cannot be resolved";
        } else if (ExceptionUtils.indexOfType(failure, HttpTimeoutException.class) >= 0) {
            return "the connection timed out after " + Transport.CONNECT_TIMEOUT.toSeconds() + " s";
        } else if (ExceptionUtils.indexOfType(failure, SSLException.class) >= 0) {
            return "TLS failed (the certificate is untrusted, or the server uses plain HTTP)";
        }
        boolean isRefused = ExceptionUtils.indexOfType(failure, ConnectException.class) >= 0;
        return isRefused ? "the connection was refused" : "the connection was closed";
    }
}
