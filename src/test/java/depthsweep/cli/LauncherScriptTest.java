package depthsweep.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.time.Instant;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** Tests the Unix launcher with mock java and mvn executables that print their arguments. */
@DisabledOnOs(OS.WINDOWS)
class LauncherScriptTest {
    @TempDir
    Path home;

    private Path root;

    private record LauncherResult(int status, String out, String err) {}

    @BeforeEach
    void installLauncher() throws IOException {
        root = Files.createDirectories(home.toRealPath().resolve("my tools"));
        Path script = Files.copy(Path.of("depthsweep"), root.resolve("depthsweep"), StandardCopyOption.COPY_ATTRIBUTES);
        Files.createSymbolicLink(home.resolve("link"), script);
        Files.createDirectories(home.resolve("bin"));
        writeMockJava("25.0.1");
    }

    private void writeExecutable(String name, String script) throws IOException {
        Files.setPosixFilePermissions(
                Files.writeString(home.resolve("bin").resolve(name), "#!/bin/sh\n" + script),
                PosixFilePermissions.fromString("rwx------"));
    }

    private void writeMockJava(String version) throws IOException {
        writeExecutable(
                "java",
                "[ \"$1\" = -version ] && echo 'openjdk version \"" + version + "\"' >&2 || printf '%s\\n' \"$@\"");
    }

    private void createCheckout(String mavenVersion) throws IOException {
        Files.createDirectories(root.resolve("src/main"));
        Files.createDirectories(root.resolve("target"));
        Files.createFile(root.resolve("pom.xml"));
        writeExecutable(
                "mvn", "echo Apache Maven " + mavenVersion + "; [ \"$2\" = -v ] || touch target/depthsweep.jar");
    }

    private LauncherResult runLauncher(String... arguments) throws IOException, InterruptedException {
        ProcessBuilder builder =
                new ProcessBuilder(Stream.concat(Stream.of(home.resolve("link").toString()), Stream.of(arguments))
                        .toList());
        builder.environment().put("JAVA_HOME", home.toString());
        builder.environment().put("XDG_CACHE_HOME", home.resolve("cache").toString());
        builder.environment().put("PATH", home.resolve("bin") + ":/usr/bin:/bin");
        builder.environment().put("LC_ALL", "C");
        Path out = home.resolve("stdout");
        Path err = home.resolve("stderr");
        Process process =
                builder.redirectOutput(out.toFile()).redirectError(err.toFile()).start();
        try {
            assertThat(process.waitFor(Duration.ofSeconds(30))).as("exited").isTrue();
        } finally {
            process.destroyForcibly();
        }
        return new LauncherResult(process.exitValue(), Files.readString(out), Files.readString(err));
    }

    @Test
    void preservesArgumentsWithoutWritableCache() throws Exception {
        Path jar = Files.createFile(root.resolve("depthsweep.jar"));
        Files.createFile(home.resolve("cache"));
        LauncherResult result = runLauncher("two words", "*");
        assertThat(result.out().lines()).endsWith("-jar", jar.toString(), "two words", "*");
        assertThat(result.err()).isEmpty();
    }

    @Test
    void buildsOnlyWhenTheSourcesAreNewer() throws Exception {
        createCheckout("3.10.0");
        LauncherResult first = runLauncher();
        assertThat(first.err()).contains("Building");
        assertThat(first.out()).doesNotContain("Maven");
        assertThat(runLauncher().err()).isEmpty();
        Files.setLastModifiedTime(root.resolve("target/depthsweep.jar"), FileTime.from(Instant.EPOCH));
        assertThat(runLauncher().err()).contains("Building");
    }

    @Test
    void reportsOldMavenAndOldOrMissingJava() throws Exception {
        createCheckout("3.9.9");
        assertThat(runLauncher().err()).contains("Maven 3.9.9", "3.10 or later");
        writeMockJava("17.0.2");
        assertThat(runLauncher().err()).contains("is Java 17", "25 or later");
        Files.delete(home.resolve("bin/java"));
        LauncherResult result = runLauncher();
        assertThat(result.err()).contains("cannot find", "25 or later");
        assertThat(result.status()).isEqualTo(2);
    }

    @Test
    void replacesOnlyALocaleThatIsLimitedToAscii() throws Exception {
        Files.createFile(root.resolve("depthsweep.jar"));
        writeExecutable("java", "[ \"$1\" = -version ] && echo 'openjdk version \"25\"' >&2 || echo \"$LC_ALL\"");
        writeExecutable("locale", "echo ANSI_X3.4-1968");
        assertThat(runLauncher().out()).isEqualTo("C.UTF-8\n");
        writeExecutable("locale", "echo ISO-8859-1");
        assertThat(runLauncher().out()).isEqualTo("C\n");
    }
}
