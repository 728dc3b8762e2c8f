package depthsweep.testing;

import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** Builds the command that runs a class in a child JVM, as a portable substitute for an external program. */
public final class JavaCommand {
    private JavaCommand() {}

    public static List<String> of(Class<?> mainClass, String... arguments) {
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        return Stream.concat(
                        Stream.of(
                                java,
                                "-XX:TieredStopAtLevel=1",
                                "-XX:+UseSerialGC",
                                "-cp",
                                System.getProperty("java.class.path"),
                                mainClass.getName()),
                        Stream.of(arguments))
                .toList();
    }
}
