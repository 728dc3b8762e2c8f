package depthsweep.app;

import depthsweep.common.DisplayText;
import depthsweep.common.HomeDirectory;
import depthsweep.common.UserException;
import depthsweep.redact.CredentialPatterns;
import depthsweep.server.http.Transport;
import java.io.InputStream;
import java.io.PrintStream;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The streams, environment and working directory of one command, so that tests can run it in process.
 *
 * @param out receives only the result
 * @param directory the base of relative paths
 * @param terminal whether standard error is an interactive terminal
 */
public record Invocation(
        InputStream in,
        PrintStream out,
        PrintStream err,
        Map<String, String> environment,
        Path directory,
        boolean terminal,
        Transport transport) {
    public void printMessage(String message) {
        err.println(DisplayText.stripControlCharacters(HomeDirectory.redact(CredentialPatterns.redact(message))));
    }

    public ExitStatus printResult(String text) {
        out.print(text);
        return ExitStatus.OK;
    }

    @Nullable
    String getFallbackApiKey() {
        String key = environment.getOrDefault("OPENAI_API_KEY", "");
        return key.isBlank() ? null : key;
    }

    public Path resolvePath(String pathText) {
        try {
            return directory.resolve(pathText);
        } catch (InvalidPathException e) {
            throw new UserException("Invalid path '" + pathText + "': " + e.getReason() + ". Choose another path.", e);
        }
    }
}
