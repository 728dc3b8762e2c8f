package depthsweep.prompt.corpus;

import depthsweep.common.TextFileReader;
import depthsweep.common.UserException;
import depthsweep.plan.Settings;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;

/** The text from {@code --corpus}, split into a part for prefixes and a final part for probes. */
record UserCorpus(String prefixText, String probeText) {
    static final int MAX_MIB = 64;
    private static final int MIN_CHARS = 100;
    private static final int MAX_PROBE_CHARS = 200_000;
    private static final int MAX_WORD_LENGTH = 40;
    private static final Duration READ_TIMEOUT = Duration.ofSeconds(60);
    private static final String HINT = "Set --corpus to a plain text file or URL, or omit it for the built-in text.";

    static UserCorpus load(String source, Path workingDirectory) {
        String rawText = Settings.isUrl(source)
                ? download(source)
                : TextFileReader.read(workingDirectory.resolve(source), MAX_MIB, HINT);
        // Text is split at any index, and servers reject an unpaired surrogate. Line endings must not depend on the OS.
        String text = rawText.replace("\r\n", "\n")
                .replaceAll("[\\x{10000}-\\x{10FFFF}]", "")
                .strip();
        if (text.length() < MIN_CHARS || text.indexOf('\0') >= 0) {
            throw new UserException("The corpus contains a NUL or has under " + MIN_CHARS + " characters. " + HINT);
        }
        int splitIndex = findWordStart(text, text.length() - Math.min(text.length() / 5, MAX_PROBE_CHARS));
        return new UserCorpus(text.substring(0, splitIndex), text.substring(splitIndex) + "\n\n");
    }

    private static String download(String url) {
        try {
            // Unlike HttpClient's timeout, this one also applies to a stalled body.
            var connection = (HttpURLConnection) URI.create(url).toURL().openConnection();
            connection.setConnectTimeout((int) READ_TIMEOUT.toMillis() / 6);
            connection.setReadTimeout((int) READ_TIMEOUT.toMillis());
            if (connection.getResponseCode() != 200) {
                String location = connection.getHeaderField("Location");
                throw new UserException("The corpus URL returned HTTP " + connection.getResponseCode()
                        + (location == null ? "" : ", redirecting to " + location) + ". " + HINT);
            }
            try (InputStream in = connection.getInputStream()) {
                return TextFileReader.read(in, "The corpus", MAX_MIB, HINT);
            }
        } catch (IOException | IllegalArgumentException e) {
            String cause = e.getClass().getSimpleName();
            throw new UserException("Cannot download the corpus (" + cause + "). " + HINT, e);
        }
    }

    /** Starts at a word selected by {@code key} (0 for the first), and wraps around at most once. */
    static String extractText(String text, long key, int maxChars) {
        int start = key == 0 ? 0 : findWordStart(text, Math.floorMod(TextGenerator.hashKey(key), text.length()));
        int length = Math.min(maxChars, text.length());
        int charsBeforeWrap = Math.min(length, text.length() - start);
        return text.substring(start, start + charsBeforeWrap) + text.substring(0, length - charsBeforeWrap);
    }

    /** Returns {@code fromIndex} if no word starts soon after it, as in a script without spaces. */
    private static int findWordStart(String text, int fromIndex) {
        for (int index = fromIndex + 1; index < Math.min(text.length(), fromIndex + MAX_WORD_LENGTH); index++) {
            if (Character.isWhitespace(text.charAt(index - 1)) && !Character.isWhitespace(text.charAt(index))) {
                return index;
            }
        }
        return fromIndex;
    }
}
