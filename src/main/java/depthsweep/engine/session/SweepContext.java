package depthsweep.engine.session;

import depthsweep.plan.Plan;
import depthsweep.prompt.corpus.Corpus;
import depthsweep.server.http.Transport;
import java.nio.file.Path;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The inputs that a sweep's sessions share.
 *
 * @param logDirectory receives the server logs
 * @param fallbackApiKey sent to a server given on the command line, after it responds with HTTP 401
 */
public record SweepContext(
        Plan plan,
        Corpus corpus,
        Transport transport,
        Path logDirectory,
        UnaryOperator<String> redactor,
        @Nullable String fallbackApiKey) {
    public int getRunCount() {
        return plan.settings().grid().computeRunCount(corpus.prompts().size());
    }
}
