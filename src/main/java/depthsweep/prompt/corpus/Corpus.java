package depthsweep.prompt.corpus;

import depthsweep.common.Digests;
import depthsweep.common.MessageSink;
import depthsweep.common.UserException;
import depthsweep.plan.Settings;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The text of a sweep. It depends only on the settings, so it is the same for every variant and every later sweep. */
public final class Corpus {
    /** Enough built-in text that any change to its grammar changes the digest. */
    private static final int DIGESTED_CHARS = 16_384;

    private final long seed;
    private final @Nullable UserCorpus userCorpus;
    private final List<String> prompts;
    private final String digest;
    private final MessageSink notices;
    private final Map<Integer, TextGenerator> generatorsByClient = new HashMap<>();
    private boolean hasReportedExhaustion;

    private Corpus(Settings settings, Path workingDirectory, MessageSink notices) {
        String source = settings.text().corpus();
        seed = settings.sampling().seed();
        userCorpus = source == null ? null : UserCorpus.load(source, workingDirectory);
        prompts = readPrompts(settings.text().prompts(), workingDirectory);
        digest = computeDigest(seed, userCorpus, prompts);
        this.notices = notices;
    }

    public static Corpus open(Settings settings, Path workingDirectory, MessageSink notices) {
        return new Corpus(settings, workingDirectory, notices);
    }

    /** Reads the files as {@link #open} does and returns the number of prompts. A corpus URL is not requested. */
    public static int validateFiles(Settings settings, Path workingDirectory) {
        String source = settings.text().corpus();
        if (source != null && !Settings.isUrl(source)) {
            UserCorpus _ = UserCorpus.load(source, workingDirectory);
        }
        return readPrompts(settings.text().prompts(), workingDirectory).size();
    }

    private static List<String> readPrompts(@Nullable String file, Path workingDirectory) {
        return file == null ? List.of() : PromptFileReader.read(workingDirectory.resolve(file));
    }

    /** Returns the first {@code length} characters of a client's text. Each client has a different first word. */
    public synchronized String getPrefix(int client, int length) {
        TextGenerator generator = generatorsByClient.computeIfAbsent(client, _ -> TextGenerator.ofClient(seed, client));
        if (userCorpus == null) {
            return generator.take(length);
        }
        String heading = client == 0 ? "" : generator.firstWord + "\n\n";
        String text = heading + UserCorpus.extractText(userCorpus.prefixText(), client, length);
        return fitToLength(text, generator, length);
    }

    /** Returns text that is in no client's prefix. Adjacent keys have different first words. */
    public String getPassage(long key, int minLength) {
        TextGenerator generator = TextGenerator.ofPassage(seed, key);
        int length = Math.max(minLength, generator.firstWord.length());
        if (userCorpus == null) {
            return generator.take(length);
        }
        String text = generator.firstWord + "\n\n" + UserCorpus.extractText(userCorpus.probeText(), key, length);
        return fitToLength(text, generator, length);
    }

    private synchronized String fitToLength(String text, TextGenerator generator, int length) {
        if (text.length() >= length) {
            return text.substring(0, length);
        }
        if (!hasReportedExhaustion) {
            hasReportedExhaustion = true;
            notices.print("The --corpus text is too short for this sweep, and is extended with built-in text.");
        }
        return text + generator.take(length - text.length());
    }

    /** Returns the end of a run's probe: the --prompts entries in rotation, or an opening that elicits prose. */
    public String getSuffix(int runIndex) {
        int count = prompts.size();
        return count == 0 ? TextGenerator.generateOpening(seed) : "\n\n" + prompts.get(runIndex % count);
    }

    /** False for a built-in opening longer than {@code pp / 2}. Throws if a user's prompt does not fit. */
    public boolean shouldAppendSuffix(int runIndex, int suffixTokens, int pp) {
        int minNewTokens = 8;
        if (!prompts.isEmpty() && suffixTokens + minNewTokens > pp) {
            throw new UserException("Prompt " + (runIndex % prompts.size() + 1) + " of --prompts has " + suffixTokens
                    + " tokens, too many for --pp " + pp + ". Increase --pp to at least "
                    + (suffixTokens + 2 * minNewTokens) + ".");
        }
        return !prompts.isEmpty() || 2 * suffixTokens <= pp;
    }

    /** The probes from {@code --prompts}; empty without that option. */
    public List<String> prompts() {
        return prompts;
    }

    /** Depends on the text, not on the file paths. */
    public String getDigest() {
        return digest;
    }

    private static String computeDigest(long seed, @Nullable UserCorpus userCorpus, List<String> prompts) {
        List<String> parts = new ArrayList<>(prompts);
        parts.add(TextGenerator.ofClient(seed, 0).take(DIGESTED_CHARS));
        if (userCorpus != null) {
            parts.addAll(List.of(userCorpus.prefixText(), userCorpus.probeText()));
        }
        return Digests.sha256(parts).substring(0, 16);
    }
}
