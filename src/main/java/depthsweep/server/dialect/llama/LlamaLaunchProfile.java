package depthsweep.server.dialect.llama;

import depthsweep.plan.KvTypes;
import depthsweep.plan.ServerTarget;
import depthsweep.samplelog.entry.ServerIdentity;
import depthsweep.server.startup.CommandEditor;
import depthsweep.server.startup.LaunchProfile;
import depthsweep.server.startup.LaunchProfile.Trait;
import depthsweep.server.startup.ProcessOptions;
import depthsweep.server.startup.StartupLog;
import depthsweep.server.startup.StartupLog.Rule;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.StringJoiner;

/** The options of llama-server and its forks. */
final class LlamaLaunchProfile extends LaunchProfile {
    private static final String PARALLEL = "-np --parallel LLAMA_ARG_N_PARALLEL";
    private static final String K_TYPE = "-ctk --cache-type-k LLAMA_ARG_CACHE_TYPE_K";
    private static final String V_TYPE = "-ctv --cache-type-v LLAMA_ARG_CACHE_TYPE_V";
    private static final String VERBOSITY =
            "-lv --verbosity --log-verbosity -v --verbose --log-verbose LLAMA_LOG_VERBOSITY LLAMA_ARG_LOG_VERBOSITY";
    private static final String ROPE_SCALING = "--rope-scaling --rope-scale --rope-freq-scale"
            + " LLAMA_ARG_ROPE_SCALING_TYPE LLAMA_ARG_ROPE_SCALE LLAMA_ARG_ROPE_FREQ_SCALE";
    private static final String DRAFT_MODEL = "-md --model-draft --spec-draft-model -hfd -hfrd --hf-repo-draft"
            + " --spec-draft-hf LLAMA_ARG_MODEL_DRAFT LLAMA_ARG_SPEC_DRAFT_MODEL";
    private static final String ROPE_FLAGS = "--rope-scaling --rope-scale --rope-freq-base --rope-freq-scale"
            + " --yarn-orig-ctx --yarn-ext-factor --yarn-attn-factor --yarn-beta-slow --yarn-beta-fast";

    LlamaLaunchProfile() {
        super(
                "(?:ik[_-])?llama[_-]server[\\w.-]* .*",
                "-c --ctx-size LLAMA_ARG_CTX_SIZE",
                Trait.REPORTS_CONTEXT_LIMITS,
                Trait.ALLOCATES_WHOLE_CONTEXT,
                Trait.LOGS_ASYNCHRONOUSLY);
    }

    /** Recognizes a renamed build, or a script that forwards its arguments. */
    @Override
    public boolean matchesArguments(ServerTarget.Launched target) {
        List<String> words = target.command();
        int modelIndex = words.indexOf("-m") + 1;
        String model = modelIndex > 0 && modelIndex < words.size() ? words.get(modelIndex) : "";
        return model.endsWith(".gguf") || words.contains("-hf") || target.kv() != null;
    }

    /** Slots divide the context evenly, unless they share a unified KV cache. */
    @Override
    public ContextLayout configureSlots(CommandEditor command, int slotCount) {
        command.addIfAbsent(PARALLEL, Integer.toString(slotCount));
        Optional<Integer> parallel =
                command.hasOption("-kvu --kv-unified") ? Optional.empty() : command.findPositiveValue(PARALLEL);
        return new ContextLayout(parallel.orElse(slotCount), CONTEXT_STEP);
    }

    @Override
    public void completeCommand(CommandEditor command, Options options) {
        if (options.kv() != null) {
            command.replace(K_TYPE, options.kv().k(), KV_TYPE_REASON);
            command.replace(V_TYPE, options.kv().v(), KV_TYPE_REASON);
        }
        command.addIfAbsent("-fa --flash-attn -no-fa --no-flash-attn LLAMA_ARG_FLASH_ATTN", "on");
        command.addIfAbsent("--cache-ram -cram LLAMA_ARG_CACHE_RAM", "0");
        command.addIfAbsent(VERBOSITY, "4");
        // Builds without --checkpoint-min-step reject the flag but ignore the variable.
        if (!command.hasOption("--checkpoint-min-step -cms")) {
            command.addIfAbsent("LLAMA_ARG_CHECKPOINT_MIN_SPACING_NT", "0");
        }
        if (options.slotSavePath() != null) {
            String directory = options.slotSavePath().toAbsolutePath().toString();
            command.replace("--slot-save-path", directory, "--snapshots sets the directory");
        }
    }

    @Override
    public Optional<String> findApiKey(CommandEditor command) {
        return command.findValue("--api-key LLAMA_API_KEY").map(keys -> keys.split(",", 2)[0]);
    }

    /** The first training context in the log may be the draft model's. */
    @Override
    public Optional<Integer> findMaxContext(CommandEditor command, StartupLog log) {
        return Optional.ofNullable(log.maxModelContext)
                .or(() -> Optional.ofNullable(command.hasOption(DRAFT_MODEL) ? null : log.firstTrainedContext))
                .filter(_ -> !command.hasOption(ROPE_SCALING));
    }

    /** A router has no model option, and its models take their options from presets. */
    @Override
    public Optional<ProcessOptions> readProcessOptions(CommandEditor command) {
        boolean hasModel = command.hasOption("-m --model LLAMA_ARG_MODEL -hf --hf-repo LLAMA_ARG_HF_REPO");
        if (!command.runsProgram("llama-server") || !hasModel) {
            return Optional.empty();
        }
        String kType = command.findValue(K_TYPE).orElse("f16");
        var kv = new KvTypes(kType, command.findValue(V_TYPE).orElse("f16"));
        StringJoiner rope = new StringJoiner(" ").setEmptyValue(ServerIdentity.DEFAULT_ROPE);
        for (String flag : ROPE_FLAGS.split(" ", -1)) {
            String variable =
                    "LLAMA_ARG_" + flag.substring(2).toUpperCase(Locale.ROOT).replace('-', '_');
            command.findValue(flag + " " + variable)
                    .ifPresent(value -> rope.add(flag).add(value));
        }
        return Optional.of(new ProcessOptions(kv.toString(), rope.toString()));
    }

    @Override
    public List<Rule> getLogRules() {
        return LlamaLogRules.ALL;
    }
}
