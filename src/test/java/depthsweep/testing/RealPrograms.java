package depthsweep.testing;

import depthsweep.common.UserException;
import depthsweep.demo.CondaProgram;
import depthsweep.demo.TinyModel;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.Assumptions;

/** Locates real servers as {@code demo} does, and generates models for them. */
public final class RealPrograms {
    private static final Map<TinyModel.Layout, Path> MODELS = new ConcurrentHashMap<>();

    private RealPrograms() {}

    /** Installs the servers ahead of the tests, so that no test's time limit has to cover a download. */
    public static void main(String[] args) {
        for (CondaProgram program : CondaProgram.values()) {
            System.out.println(program.locate(System.getenv(), System.err::println));
        }
    }

    public static Path locateLlamaServer() {
        return locate(CondaProgram.LLAMA_SERVER);
    }

    public static Path locateOllama() {
        return locate(CondaProgram.OLLAMA);
    }

    /** Written once per test run, so that the file always matches the current generator. */
    public static Path getModelFile(TinyModel.Layout layout) {
        return MODELS.computeIfAbsent(layout, _ -> {
            Path file = Path.of("target", "models", "tiny-" + layout.name().toLowerCase(Locale.ROOT) + ".gguf")
                    .toAbsolutePath();
            new TinyModel(layout, 1, layout == TinyModel.Layout.DENSE ? 1 : 2, 64).write(file);
            return file;
        });
    }

    private static synchronized Path locate(CondaProgram program) {
        try {
            return program.locate(System.getenv(), System.err::println);
        } catch (UserException e) {
            if (System.getenv("CI") != null) {
                throw e;
            }
            System.err.println("Skipping a test: " + e.getMessage());
            return Assumptions.abort(e.getMessage());
        }
    }
}
