package depthsweep.aot;

import static org.assertj.core.api.Assertions.assertThat;

import depthsweep.testing.JavaCommand;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Isolated;

@Isolated
class AotTrainingRunTest {
    /** An early exit would cause no failure, only a slower startup. */
    @Test
    void completesSweep(@TempDir Path directory) throws Exception {
        Path outputFile = directory.resolve("output");
        var builder = new ProcessBuilder(JavaCommand.of(AotTrainingRun.class))
                .redirectErrorStream(true)
                .redirectOutput(outputFile.toFile());
        builder.environment().put("XDG_CACHE_HOME", directory.toString());
        Process process = builder.start();
        try {
            assertThat(process.waitFor(Duration.ofMinutes(1))).as("exited").isTrue();
        } finally {
            process.destroyForcibly();
        }

        String output = Files.readString(outputFile);
        assertThat(output).contains("tg8 @ d256", "sweep.png");
        assertThat(process.exitValue()).as(output).isZero();
    }
}
