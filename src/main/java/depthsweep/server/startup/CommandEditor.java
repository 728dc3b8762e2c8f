package depthsweep.server.startup;

import depthsweep.common.FileNames;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Edits a server's command and environment. Only the words after the server's program name are read or changed.
 *
 * <p>An {@code option} parameter lists the aliases of one option, separated by spaces: flags, which start with a dash,
 * and environment variables. The first alias is the one that is written.
 */
public final class CommandEditor {
    private final List<String> words;
    private final List<String> arguments;
    private final Map<String, String> environment;
    private final Set<String> rejectedArguments;
    private final List<String> notices = new ArrayList<>();
    private final Set<String> optionalArguments = new HashSet<>();

    /** {@link #addIfAbsent} skips {@code rejectedArguments}, which this build of the server does not accept. */
    public CommandEditor(
            List<String> command, int programIndex, Map<String, String> environment, Set<String> rejectedArguments) {
        words = new ArrayList<>(command);
        arguments = words.subList(programIndex + 1, words.size());
        this.environment = new HashMap<>(environment);
        this.rejectedArguments = rejectedArguments;
    }

    public boolean runsProgram(String name) {
        return words.getFirst().matches("(?is)(.*[/\\\\])?" + name + "(\\.exe)?");
    }

    public boolean hasOption(String option) {
        return arguments.stream().anyMatch(word -> isFlagOf(option, word))
                || findValue(option).isPresent();
    }

    /** The effective value: that of the last flag, else that of an environment variable. */
    public Optional<String> findValue(String option) {
        for (int i = arguments.size() - 1; i >= 0; i--) {
            String word = arguments.get(i);
            if (isFlagOf(option, word)) {
                return word.contains("=")
                        ? Optional.of(word.substring(word.indexOf('=') + 1))
                        : arguments.stream().skip(i + 1L).findFirst();
            }
        }
        Stream<String> variables = splitAliases(option).stream().filter(environment::containsKey);
        return variables.findFirst().map(environment::get);
    }

    public Optional<Integer> findPositiveValue(String option) {
        return findValue(option).filter(value -> value.matches("[1-9]\\d{0,8}")).map(Integer::valueOf);
    }

    /** Removes an option that takes a value, and records a notice with {@code reason}. */
    public void remove(String option, String reason) {
        List<String> removed = remove(option);
        if (!removed.isEmpty()) {
            notices.add("Replacing " + String.join(" ", removed) + ": " + reason + ".");
        }
    }

    private List<String> remove(String option) {
        List<String> removed = new ArrayList<>();
        for (var iterator = arguments.iterator(); iterator.hasNext(); ) {
            String word = iterator.next();
            if (isFlagOf(option, word)) {
                removed.add(FileNames.stripDirectory(word));
                iterator.remove();
                if (!word.contains("=") && iterator.hasNext()) {
                    removed.add(FileNames.stripDirectory(iterator.next()));
                    iterator.remove();
                }
            }
        }
        for (String alias : splitAliases(option)) {
            if (environment.remove(alias) != null) {
                removed.add(alias);
            }
        }
        return removed;
    }

    /** Records a notice with {@code reason} if the option had another value. */
    public void replace(String option, String value, String reason) {
        if (!findValue(option).equals(Optional.of(value))) {
            remove(option, reason);
        }
        set(option, value);
    }

    public void set(String option, String value) {
        remove(option);
        String name = splitAliases(option).getFirst();
        if (name.startsWith("-")) {
            arguments.addAll(List.of(name, value));
        } else {
            environment.put(name, value);
        }
    }

    /** Adds the option unless the user set it or this build rejected it. */
    public void addIfAbsent(String option, String... value) {
        String name = splitAliases(option).getFirst();
        if (hasOption(option) || rejectedArguments.contains(name)) {
            return;
        }
        if (name.startsWith("-")) {
            List<String> addition = new ArrayList<>(List.of(value));
            // A build in which the flag takes no value rejects only the value.
            addition.removeAll(rejectedArguments);
            addition.addFirst(name);
            arguments.addAll(addition);
            optionalArguments.addAll(addition);
        } else {
            set(option, value[0]);
        }
    }

    /** Whether {@link #addIfAbsent} added {@code argument}. */
    public boolean isOptional(String argument) {
        return optionalArguments.contains(argument);
    }

    public List<String> getWords() {
        return List.copyOf(words);
    }

    public Map<String, String> getEnvironment() {
        return Map.copyOf(environment);
    }

    public List<String> getNotices() {
        return List.copyOf(notices);
    }

    /** Servers accept an underscore for a dash, and some accept {@code --flag=value}. */
    private static boolean isFlagOf(String option, String word) {
        return word.startsWith("-") && splitAliases(option).contains(word.split("=", 2)[0].replace('_', '-'));
    }

    private static List<String> splitAliases(String option) {
        return List.of(option.split(" ", -1));
    }
}
