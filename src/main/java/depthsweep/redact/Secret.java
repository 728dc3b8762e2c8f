package depthsweep.redact;

import depthsweep.redact.PlanRedactor.HiddenValue;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A string to redact from logs and messages. The more it resembles ordinary text, the more context a match needs.
 *
 * @param isWholeCredential every occurrence is the declared credential itself, so {@code resume} can restore it
 */
record Secret(String text, String placeholder, Scope scope, Pattern namePrefix, boolean isWholeCredential) {
    private static final int MIN_DISTINCTIVE_LENGTH = 8;
    private static final int MIN_MIXED_LENGTH = 6;
    private static final int MIN_UNIQUE_CREDENTIAL_LENGTH = 12;
    private static final int MAX_PREFIX_LENGTH = 120;
    private static final String CREDENTIAL_PREFIXES = "keys?|token|secret|password|bearer|auth";

    /** A dot or a dash joins words, as in a model's file name, unless it ends a sentence. */
    private static final Pattern TOKEN_START = Pattern.compile("(?<!\\p{Alnum})(?<!\\p{Alnum}[._-])");

    private static final Pattern TOKEN_END = Pattern.compile("(?![._-]?\\p{Alnum})");

    enum Scope {
        ANYWHERE,
        WHOLE_TOKEN,
        AFTER_NAME
    }

    /**
     * @param text {@code source}'s value, or a part or an encoding of it
     * @param isPublic the stored plan shows {@code text} in another role
     */
    static Secret of(String text, HiddenValue source, boolean isPublic) {
        String name = source.name();
        boolean isCredential = ValueAllowlist.isCredentialName(name);
        Scope scope;
        if (isPublic || !isDistinctive(text)) {
            scope = Scope.AFTER_NAME;
        } else if (ValueAllowlist.isWordSequence(text)) {
            scope = isCredential && text.length() >= MIN_UNIQUE_CREDENTIAL_LENGTH ? Scope.ANYWHERE : Scope.WHOLE_TOKEN;
        } else {
            scope = text.length() >= MIN_DISTINCTIVE_LENGTH ? Scope.ANYWHERE : Scope.WHOLE_TOKEN;
        }
        boolean isWholeCredential = isCredential && scope == Scope.ANYWHERE && text.equals(source.value());
        String lastName = name.substring(name.lastIndexOf('.') + 1);
        Pattern namePrefix = Pattern.compile("(?i)(?:" + (isCredential ? CREDENTIAL_PREFIXES : "(?!)")
                + (lastName.isEmpty() ? "" : "|(?<!\\w)" + Pattern.quote(lastName))
                + ")[\"']?[=: ]+[\"'\\[]*(?:[^\\s,]+,)*$");
        return new Secret(text, Placeholders.format(source.description()), scope, namePrefix, isWholeCredential);
    }

    /** Whether {@code text} is too long, or mixes too many kinds of characters, to be a common word or number. */
    static boolean isDistinctive(String text) {
        return text.length() >= MIN_DISTINCTIVE_LENGTH
                || (text.length() >= MIN_MIXED_LENGTH && !text.chars().allMatch(Character::isLetter));
    }

    static String redactAll(List<Secret> secrets, String input) {
        String output = input;
        for (Secret secret : secrets) {
            output = secret.redact(output);
        }
        return output;
    }

    private String redact(String input) {
        String output = input;
        for (int index = output.indexOf(text); index >= 0; index = output.indexOf(text, index + 1)) {
            if (matchesAt(output, index) && !isInPlaceholder(output, index)) {
                output = output.substring(0, index) + placeholder + output.substring(index + text.length());
            }
        }
        return output;
    }

    private boolean matchesAt(String input, int index) {
        int end = index + text.length();
        return switch (scope) {
            case ANYWHERE -> true;
            case WHOLE_TOKEN -> isBoundary(TOKEN_START, input, index) && isBoundary(TOKEN_END, input, end);
            case AFTER_NAME -> isBoundary(TOKEN_END, input, end) && isAfterName(input, index);
        };
    }

    private boolean isAfterName(String input, int index) {
        int start = Math.max(0, index - MAX_PREFIX_LENGTH);
        return namePrefix.matcher(input).region(start, index).find();
    }

    private static boolean isBoundary(Pattern boundary, String input, int index) {
        Matcher matcher = boundary.matcher(input).region(index, index);
        return matcher.useTransparentBounds(true).matches();
    }

    private static boolean isInPlaceholder(String input, int index) {
        Matcher placeholder =
                Placeholders.PATTERN.matcher(input).region(Math.max(0, input.lastIndexOf('<', index)), input.length());
        return placeholder.lookingAt() && placeholder.end() > index;
    }
}
