package depthsweep.server.dialect.ollama;

import depthsweep.server.startup.CommandEditor;
import depthsweep.server.startup.LaunchProfile;
import depthsweep.server.startup.ProcessOptions;
import depthsweep.server.startup.StartupLog;
import depthsweep.server.startup.StartupLog.Rule;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.MatchResult;

/** {@code ollama serve}, which is configured through its environment and loads a model on the first request. */
final class OllamaLaunchProfile extends LaunchProfile {
    private static final String KV_TYPE = "OLLAMA_KV_CACHE_TYPE";

    OllamaLaunchProfile() {
        super("ollama(?:\\.exe)? (?:serve|start)", "OLLAMA_CONTEXT_LENGTH");
    }

    @Override
    public void setAddress(CommandEditor command, String port) {
        command.replace("OLLAMA_HOST", LOOPBACK + ":" + port, ADDRESS_REASON);
    }

    @Override
    public void completeCommand(CommandEditor command, Options options) {
        setKvType(command, KV_TYPE, options);
        command.addIfAbsent("OLLAMA_FLASH_ATTENTION", "1");
        command.addIfAbsent("OLLAMA_NUM_PARALLEL", Integer.toString(options.slotCount()));
        command.addIfAbsent("OLLAMA_KEEP_ALIVE", "-1");
    }

    @Override
    public List<String> getReadinessPaths() {
        return List.of("/api/version");
    }

    @Override
    public boolean isModelLoadLine(String line) {
        return !line.startsWith("[GIN]");
    }

    @Override
    public Optional<ProcessOptions> readProcessOptions(CommandEditor command) {
        String type = resolveKvType(command.findValue(KV_TYPE).orElse("")).toLowerCase(Locale.ROOT);
        return command.runsProgram("ollama") ? Optional.of(new ProcessOptions(type, null)) : Optional.empty();
    }

    private static String resolveKvType(String kvType) {
        return kvType.isEmpty() ? "f16" : kvType;
    }

    @Override
    public List<Rule> getLogRules() {
        String commit = "Operation:commit.* KvCacheType:(\\w*)";
        String buffer = "msg=\"(kv cache|compute graph)\" device=(\\S+) size=\"(\\d+(?:\\.\\d+)?) ([KMG])iB";
        return List.of(
                new Rule("msg=\"starting runner\"", (log, _) -> log.current = log.main = new StartupLog.Buffers()),
                new Rule("runner started", (log, _) -> log.childStarted = true),
                Rule.ofText(commit, (log, type) -> log.reportedKvType = resolveKvType(type)),
                new Rule(buffer, (log, match) -> addBuffer(log.main, match)));
    }

    /** Skipped if the embedded llama.cpp has already logged the same buffers. */
    private static void addBuffer(StartupLog.Buffers buffers, MatchResult match) {
        if (buffers.allocated) {
            return;
        }
        double mib = Double.parseDouble(match.group(3)) * Math.pow(1024, "KMG".indexOf(match.group(4)) - 1);
        if (match.group(1).equals("kv cache")) {
            buffers.kvMib += mib;
        } else {
            buffers.computeMibByDevice.put(match.group(2), mib);
        }
    }
}
