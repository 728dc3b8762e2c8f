package depthsweep.redact;

import static depthsweep.redact.ValueAllowlist.isCredentialName;
import static depthsweep.redact.ValueAllowlist.isWordSequence;

import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Redacts credentials that their context identifies, in text whose secrets are not known: a log or a usage error. */
public final class CredentialPatterns {
    private static final Pattern USER_INFO = Pattern.compile("(?<=://)[^\\s/?#<>\"']+(?=@)");
    private static final Pattern ASSIGNMENT = Pattern.compile("(?<![\\w-])([\\w-]++)(=[\"']?)([^\\s\"'<>;&,]++)");

    private CredentialPatterns() {}

    public static String redact(String text) {
        String redacted = text.contains("://")
                ? USER_INFO.matcher(text).replaceAll(Placeholders.format("the URL's user:password"))
                : text;
        return redacted.contains("=")
                ? ASSIGNMENT.matcher(redacted).replaceAll(match -> Matcher.quoteReplacement(redactAssignment(match)))
                : redacted;
    }

    /** Logs have many other assignments, so two must hold: upper-case name, credential name, generated value. */
    private static String redactAssignment(MatchResult assignment) {
        String name = assignment.group(1);
        String value = assignment.group(3);
        boolean isVariable = name.matches("[A-Z][A-Z0-9_]+");
        boolean isCredential = isCredentialName(name);
        boolean isSuspect = isWordSequence(value) ? isVariable && isCredential : isVariable || isCredential;
        return isSuspect && !ValueAllowlist.isAllowed(name, value)
                ? name + assignment.group(2) + Placeholders.format(name)
                : assignment.group();
    }
}
