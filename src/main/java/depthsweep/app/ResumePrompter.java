package depthsweep.app;

import static java.util.Objects.requireNonNullElse;

import depthsweep.common.DisplayText;
import depthsweep.common.UserException;
import depthsweep.plan.Plan;
import depthsweep.plan.ServerTarget;
import depthsweep.plan.Settings;
import depthsweep.plan.Variant;
import depthsweep.redact.PlanRestorer;
import depthsweep.redact.SweepRedactor;
import java.io.BufferedReader;
import java.io.Console;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.Charset;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Prompts for the confirmation and the secrets that resuming a stored plan needs. */
final class ResumePrompter {
    private final Invocation invocation;
    private final BufferedReader inputReader;

    ResumePrompter(Invocation invocation) {
        this.invocation = invocation;
        inputReader = new BufferedReader(new InputStreamReader(invocation.in(), Charset.defaultCharset()));
    }

    Plan restorePlan(Plan stored, @Nullable String apiKey, Map<String, String> environment) {
        Plan plan = PlanRestorer.restore(stored, secret -> {
            if (apiKey != null && secret.isServerApiKey()) {
                return apiKey;
            }
            String inherited = secret.variableName() == null ? "" : environment.getOrDefault(secret.variableName(), "");
            if (inherited.isEmpty()) {
                return readSecret(secret.description());
            }
            invocation.printMessage("Taking " + secret.variableName() + " from the environment.");
            return inherited;
        });
        return apiKey == null ? plan : plan.withApiKey(apiKey);
    }

    /** A stored plan can run programs and send this user's files to any server. */
    void confirmSideEffects(Plan plan) {
        Settings settings = plan.settings();
        Set<String> sideEffects = new LinkedHashSet<>();
        for (Variant variant : plan.variants()) {
            if (variant.target() instanceof ServerTarget.Launched launched) {
                sideEffects.add(
                        "run " + DryRun.formatCommand(launched.environment(), launched.command(), text -> text));
            }
        }
        Stream.ofNullable(settings.cache().postRunCommand()).forEach(command -> sideEffects.add("run " + command));
        Stream.of(settings.text().corpus(), settings.text().prompts())
                .filter(Objects::nonNull)
                .forEach(file -> sideEffects.add("send the server the text of " + file));
        Stream.ofNullable(settings.cache().snapshots())
                .forEach(snapshots -> sideEffects.add("write files in " + snapshots));
        if (sideEffects.isEmpty()) {
            return;
        }
        invocation.printMessage("You did not start this sweep. Resuming it would:");
        for (String sideEffect : sideEffects) {
            // Bypasses the message sink, whose redaction could hide part of a command.
            String line = SweepRedactor.toDisplayText(sideEffect).replace("\n", "\\n");
            invocation.err().println("  " + DisplayText.stripControlCharacters(line));
        }
        if (!readAnswer("Continue? [y/N] ").matches("(?i)y(es)?")) {
            throw new UserException("Nothing was run. If you trust this sweep, answer y or pass --yes.");
        }
    }

    @SuppressWarnings("SystemConsoleNull") // On JDK 25, System.console() is null without a terminal.
    private String readSecret(String description) {
        String prompt = "Secrets are not stored. Enter " + description + ": ";
        Console console = invocation.terminal() ? System.console() : null;
        String secret = console == null
                ? readAnswer(prompt)
                : new String(requireNonNullElse(console.readPassword("%s", prompt), new char[0]));
        if (secret.isEmpty()) {
            throw new UserException("Resuming needs " + description
                    + ". Enter it at the prompt, pipe it to standard input, or pass --api-key.");
        }
        return secret;
    }

    private String readAnswer(String prompt) {
        invocation.err().print(prompt.replaceAll("\\p{Cc}", " "));
        try {
            String answer = inputReader.readLine();
            if (answer == null || !invocation.terminal()) {
                invocation.err().println();
            }
            return requireNonNullElse(answer, "").strip();
        } catch (IOException e) {
            throw new UserException("Cannot read standard input: " + e.getMessage() + ". Pass --yes and --api-key.", e);
        }
    }
}
