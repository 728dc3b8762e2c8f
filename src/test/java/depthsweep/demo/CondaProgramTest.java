package depthsweep.demo;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import depthsweep.common.UserException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

@DisabledOnOs(value = OS.WINDOWS, disabledReason = "The stand-in installer is a shell script")
class CondaProgramTest {
    private static final String INSTALL = """
            PATH=/usr/bin:/bin
            test "$5 $6 $7" = "--override-channels --channel conda-forge" || exit 1
            mkdir -p "$4/bin" && cp "$0" "$4/bin/llama-server"
            """;

    @TempDir
    Path home;

    private final List<String> notices = new ArrayList<>();

    private Path locate() {
        return CondaProgram.LLAMA_SERVER.locate(
                Map.of(
                        "PATH",
                        home.toString(),
                        "XDG_CACHE_HOME",
                        home.resolve("my cache").toString()),
                notices::add);
    }

    private Path writeScript(String name, String script) throws IOException {
        Path file = Files.writeString(home.resolve(name), "#!/bin/sh\n" + script);
        return Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwx------"));
    }

    @Test
    void usesProgramOnPathFirst() throws IOException {
        writeScript("micromamba", INSTALL);
        assertThat(writeScript("llama-server", "")).isEqualTo(locate());
        assertThat(notices).isEmpty();
    }

    @Test
    void installsOnceWithNotice() throws IOException {
        writeScript("mamba", INSTALL);
        assertThat(locate()).isExecutable().startsWith(home.resolve("my cache")).isEqualTo(locate());
        assertThat(notices).singleElement().asString().contains("conda-forge", "mamba");
    }

    @Test
    void retriesIncompleteInstall() throws IOException {
        writeScript("conda", INSTALL + "exit 1");
        assertThatThrownBy(this::locate).isInstanceOf(UserException.class).hasMessageContaining("could not install");
        writeScript("conda", INSTALL);
        assertThat(locate()).isExecutable();
        assertThat(notices).hasSize(2);
    }

    @Test
    void suggestsDownloadWithoutInstaller() {
        assertThatThrownBy(this::locate)
                .isInstanceOf(UserException.class)
                .hasMessageContainingAll("llama.cpp/releases", "micromamba");
    }
}
