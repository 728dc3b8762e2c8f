package depthsweep.server.dialect;

import static java.util.Objects.requireNonNullElse;

import depthsweep.common.UserException;
import depthsweep.plan.Dialect;
import depthsweep.server.dialect.ikllama.IkLlamaDialect;
import depthsweep.server.dialect.llama.LlamaDialect;
import depthsweep.server.dialect.lmstudio.LmStudioDialect;
import depthsweep.server.dialect.mlx.MlxDialect;
import depthsweep.server.dialect.ollama.OllamaDialect;
import depthsweep.server.dialect.openai.OpenAiDialect;
import depthsweep.server.dialect.sglang.SglangDialect;
import depthsweep.server.dialect.vllm.VllmDialect;
import depthsweep.server.http.HttpEndpoint;
import depthsweep.server.startup.CommandEditor;
import depthsweep.server.startup.LaunchProfile;
import depthsweep.server.startup.ProcessOptions;
import depthsweep.server.startup.StartupLog;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** The registry of dialects. */
public final class Dialects {
    /** In detection order: {@link Dialect#OPENAI} matches any server with a model list. */
    private static final List<ServerDialect> ALL = List.of(
            new VllmDialect(),
            new SglangDialect(),
            new IkLlamaDialect(),
            new LlamaDialect(),
            new OllamaDialect(),
            new LmStudioDialect(),
            new MlxDialect(),
            new OpenAiDialect(Dialect.OPENAI),
            new OpenAiDialect(Dialect.OPENAI_CHAT));

    public static final List<LaunchProfile> LAUNCH_PROFILES = ALL.stream()
            .flatMap(dialect -> Stream.ofNullable(dialect.launchProfile))
            .toList();

    private Dialects() {}

    public static ServerDialect get(Dialect id) {
        return ALL.stream().filter(dialect -> dialect.id == id).findFirst().orElseThrow();
    }

    public static DetectedServer detect(HttpEndpoint http, ConnectOptions options) throws InterruptedException {
        ServerProbe probe = ServerProbe.fetch(http, options);
        if (options.dialect() != null) {
            return get(options.dialect()).connect(probe);
        }
        if (probe.isOwnedBy("llama-swap")) {
            String model = probe.selectModel();
            var upstreamOptions =
                    new ConnectOptions(null, requireNonNullElse(options.model(), model), model, options.contextSize());
            probe = ServerProbe.fetch(
                    http.resolve("/upstream/" + HttpEndpoint.encode(model)).withLongTimeout(), upstreamOptions);
        }
        for (ServerDialect dialect : ALL) {
            if (dialect.detect(probe)) {
                return dialect.connect(probe);
            }
        }
        throw new UserException("The server responds, but not with a list of models (HTTP "
                + probe.listing().status() + " from /v1/models). Check --base-url; if it is correct, set --model.");
    }

    /** Uses the rules of every dialect, since a script can hide the program and one server can embed another. */
    public static StartupLog createStartupLog() {
        return new StartupLog(LAUNCH_PROFILES);
    }

    /** Reads the options of a running server process. An empty {@code environment} means that it is unreadable. */
    public static ProcessOptions readProcessOptions(List<String> arguments, Map<String, String> environment) {
        // An unreadable environment could override any default.
        if (arguments.isEmpty() || environment.isEmpty()) {
            return ProcessOptions.UNKNOWN;
        }
        var command = new CommandEditor(arguments, 0, environment, Set.of());
        return LAUNCH_PROFILES.stream()
                .flatMap(profile -> profile.readProcessOptions(command).stream())
                .findFirst()
                .orElse(ProcessOptions.UNKNOWN);
    }
}
