package depthsweep.cli;

import static java.util.Objects.requireNonNullElse;

import depthsweep.common.SpellingSuggester;
import depthsweep.common.UserException;
import java.util.List;
import java.util.Locale;
import org.apache.commons.cli.CommandLine;
import org.apache.commons.cli.DefaultParser;
import org.apache.commons.cli.MissingArgumentException;
import org.apache.commons.cli.Option;
import org.apache.commons.cli.Options;
import org.apache.commons.cli.ParseException;
import org.apache.commons.cli.UnrecognizedOptionException;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.text.WordUtils;
import org.jspecify.annotations.Nullable;

/** Parses one command's options and formats its help. Options with an empty description are not listed. */
final class OptionParser {
    private static final int HELP_COLUMN = 32;
    private static final int HELP_WIDTH = 100;

    final String commandName;
    private final String usage;
    private final Options options = new Options().addOption("h", "help", false, "Show this help.");

    OptionParser(String commandName, String usage) {
        this.commandName = commandName;
        this.usage = usage;
    }

    OptionParser addFlag(String name, String description) {
        options.addOption(null, name, false, description);
        return this;
    }

    /** A {@code valueName} that ends in "..." accepts several values. */
    OptionParser addOption(String name, String valueName, String description) {
        addFlag(name, description);
        options.getOption(name).setArgName(valueName);
        options.getOption(name).setArgs(valueName.endsWith("...") ? Option.UNLIMITED_VALUES : 1);
        return this;
    }

    CommandLine parse(List<String> arguments) {
        var builder = DefaultParser.builder().setAllowPartialMatching(false);
        try {
            return builder.get().parse(options, arguments.toArray(String[]::new));
        } catch (UnrecognizedOptionException e) {
            // Omit the value after "=", which may be an API key.
            String name = e.getOption().split("=", 2)[0];
            List<String> names =
                    options.getOptions().stream().map(OptionParser::formatName).toList();
            throw createUsageError("Unknown option " + name + "." + SpellingSuggester.formatSuggestion(name, names));
        } catch (MissingArgumentException e) {
            Option option = e.getOption();
            throw createUsageError(formatName(option) + " requires a value: " + option.getArgName() + ".");
        } catch (ParseException e) {
            throw createUsageError(e.getMessage() + ".");
        }
    }

    static List<String> getValues(CommandLine line, String name) {
        return line.hasOption(name) ? List.of(line.getOptionValues(name)) : List.of();
    }

    /** The last occurrence wins, so that appending an option overrides a pasted command line. */
    static @Nullable String getLastValue(CommandLine line, String name) {
        List<String> values = getValues(line, name);
        if (values.contains("")) {
            throw new UserException("--" + name + ": the value is empty. Specify a value, or omit the option.");
        }
        return values.isEmpty() ? null : values.getLast();
    }

    /** Returns the lowercase value of --format, which must be in {@code formats}. The first is the default. */
    static String parseFormat(CommandLine line, List<String> formats) {
        String format = requireNonNullElse(getLastValue(line, "format"), formats.getFirst())
                .toLowerCase(Locale.ROOT);
        if (!formats.contains(format)) {
            throw new UserException("--format: '" + format + "' is not one of " + String.join(", ", formats) + "."
                    + SpellingSuggester.formatSuggestion(format, formats));
        }
        return format;
    }

    /** Ignores the arguments after "--", which are the server command. */
    static boolean isHelpRequested(List<String> arguments) {
        return arguments.stream()
                .takeWhile(argument -> !argument.equals("--"))
                .anyMatch(argument -> argument.matches("--?h(elp)?"));
    }

    UserException createUsageError(String message) {
        return new UserException(message + " See depthsweep " + commandName + " --help.");
    }

    /** Commons CLI's HelpFormatter pads every line with spaces, and sizes the first column for the longest name. */
    String formatHelp() {
        var text = new StringBuilder(usage).append("\n");
        String indent = "\n" + " ".repeat(HELP_COLUMN);
        for (Option option : options.getOptions()) {
            if (!option.getDescription().isEmpty()) {
                String name = "  " + formatName(option) + (option.hasArg() ? " " + option.getArgName() : "");
                text.append(name.length() < HELP_COLUMN ? StringUtils.rightPad(name, HELP_COLUMN) : name + indent);
                text.append(WordUtils.wrap(option.getDescription(), HELP_WIDTH - HELP_COLUMN, indent, false) + "\n");
            }
        }
        return text.toString();
    }

    private static String formatName(Option option) {
        return "--" + option.getLongOpt();
    }
}
