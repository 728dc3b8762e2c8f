package depthsweep.common;

/** Quotes arguments for a POSIX shell. */
public final class ShellQuoting {
    private ShellQuoting() {}

    public static String quote(String argument) {
        // Double quotes keep an apostrophe readable.
        if (argument.contains("'") && argument.matches("[^\"$`\\\\!]*")) {
            return '"' + argument + '"';
        }
        return argument.matches("[\\w@%+=:,./-]+") ? argument : "'" + argument.replace("'", "'\\''") + "'";
    }
}
