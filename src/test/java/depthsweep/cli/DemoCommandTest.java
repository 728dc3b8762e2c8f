package depthsweep.cli;

import static org.assertj.core.api.Assertions.assertThat;

import depthsweep.testing.CliRunner;
import depthsweep.testing.RealPrograms;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Isolated;

@DisabledOnOs(value = OS.WINDOWS, disabledReason = "The mock installer is a shell script")
@Isolated
class DemoCommandTest {
    @TempDir
    Path directory;

    @Test
    void printsUsableHomeRelativePathOfInstalledServer() throws IOException, InterruptedException {
        Path installer = Files.writeString(directory.resolve("micromamba"), """
                #!/bin/sh
                PATH=/usr/bin:/bin
                mkdir -p "$4/bin" && ln -s "$SERVER" "$4/bin/llama-server"
                """);
        Files.setPosixFilePermissions(installer, PosixFilePermissions.fromString("rwx------"));
        var cli = new CliRunner(directory);
        cli.environment.put("PATH", directory.toString());
        cli.environment.put("SERVER", RealPrograms.locateLlamaServer().toString());
        cli.environment.put("HOME", directory.resolve("alice").toString());
        cli.environment.put("XDG_CACHE_HOME", directory.resolve("alice/cache").toString());
        String sizeOptions = " --kv f16 --depth 0 --pp 128 --runs 1";
        String server = "~/cache/depthsweep/llama.cpp/bin/llama-server";

        CliRunner.CliResult demo =
                cli.await(cli.start("demo --out demo" + sizeOptions)).assertExitStatus(0);
        assertThat(demo.err()).contains("Installing", "-- \"" + server + "\" -m");
        assertThat(demo.err() + demo.out()).doesNotContain("alice");

        cli.await(cli.start("run --out own" + sizeOptions + " --", server, "-m", "~/cache/depthsweep/toy-model.gguf"))
                .assertExitStatus(0);
        assertThat(directory.resolve("own/samples.jsonl"))
                .content()
                .contains("~{home}/cache")
                .doesNotContain("alice");
    }
}
