package depthsweep.launch;

import static java.util.Objects.requireNonNullElse;

import depthsweep.common.FileNames;
import depthsweep.common.UserException;
import depthsweep.plan.KvTypes;
import depthsweep.plan.ServerTarget;
import depthsweep.server.dialect.Dialects;
import depthsweep.server.startup.CommandEditor;
import depthsweep.server.startup.LaunchProfile;
import depthsweep.server.startup.StartupLog;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.commons.io.FilenameUtils;
import org.jspecify.annotations.Nullable;

/** The user's command, completed for one launch attempt. */
final class ServerCommand {
    private static final String PORT_PLACEHOLDER = "{port}";

    final LaunchProfile profile;
    final CommandEditor editor;
    /** The variables that differ from the inherited environment. */
    final Map<String, String> addedEnvironment;

    final String baseUrl;
    /** The value of {@code --kv}, in the server's spelling. */
    final @Nullable String nativeKvType;

    private final @Nullable Integer contextOverride;
    private final int partitionCount;
    private final boolean userSetContext;
    /** 0 if the command leaves the size to the server. */
    private final int contextPerSlot;

    /** The words before {@code index} belong to a wrapper such as taskset. */
    private record Program(LaunchProfile profile, int index) {}

    /**
     * Completes the command with {@code port} and the options that the user left out.
     *
     * @param contextOverride the context size per slot that an earlier attempt determined
     * @param rejectedArguments added arguments that the server rejected in an earlier attempt
     */
    ServerCommand(
            LaunchRequest request,
            Map<String, String> inheritedEnvironment,
            String port,
            @Nullable Integer contextOverride,
            Set<String> rejectedArguments) {
        this.contextOverride = contextOverride;
        ServerTarget.Launched target = request.target();
        Program program = findProgram(target);
        profile = program.profile();
        Map<String, String> environment = new HashMap<>(inheritedEnvironment);
        environment.putAll(target.environment());
        // A command that contains the port placeholder, such as a container's, also sets its own host.
        boolean hasPlaceholder = Stream.concat(target.command().stream(), environment.values().stream())
                .anyMatch(text -> text.contains(PORT_PLACEHOLDER));
        environment.replaceAll((_, value) -> value.replace(PORT_PLACEHOLDER, port));
        List<String> words = new ArrayList<>(target.command());
        words.replaceAll(word -> word.replace(PORT_PLACEHOLDER, port));
        editor = new CommandEditor(words, program.index(), environment, rejectedArguments);
        if (!hasPlaceholder) {
            profile.setAddress(editor, port);
        }

        LaunchProfile.ContextLayout layout = profile.configureSlots(editor, request.slotCount());
        partitionCount = layout.partitionCount();
        String contextOption = profile.contextOption;
        userSetContext = contextOption != null && editor.hasOption(contextOption);
        if (contextOption == null) {
            contextPerSlot = 0;
        } else if (userSetContext && contextOverride == null) {
            contextPerSlot = editor.findPositiveValue(contextOption).orElse(0) / partitionCount;
        } else {
            int requestedContext = requireNonNullElse(contextOverride, request.contextPerSlot());
            contextPerSlot = Math.ceilDiv(requestedContext, layout.step()) * layout.step();
            editor.set(contextOption, Long.toString((long) contextPerSlot * partitionCount));
        }

        KvTypes kv = target.kv();
        profile.completeCommand(editor, new LaunchProfile.Options(request.slotCount(), kv, request.slotSavePath()));
        nativeKvType = kv == null ? null : profile.toNativeKvType(kv.toString());
        addedEnvironment = new TreeMap<>(editor.getEnvironment());
        inheritedEnvironment.forEach(addedEnvironment::remove);
        String apiPrefix = editor.findValue("--api-prefix LLAMA_ARG_API_PREFIX").orElse("");
        baseUrl = "http://" + LaunchProfile.LOOPBACK + ":" + port + apiPrefix;
    }

    private static Program findProgram(ServerTarget.Launched target) {
        List<LaunchProfile> profiles = Dialects.LAUNCH_PROFILES;
        List<String> words = target.command();
        for (int index = 0; index < words.size(); index++) {
            String programName = FilenameUtils.getName(words.get(index)).toLowerCase(Locale.ROOT);
            String invocation = programName + " " + (index + 1 < words.size() ? words.get(index + 1) : "");
            for (LaunchProfile profile : profiles) {
                if (invocation.matches(profile.invocationRegex)) {
                    return new Program(profile, index);
                }
            }
        }
        Stream<LaunchProfile> matches = profiles.stream().filter(profile -> profile.matchesArguments(target));
        return new Program(matches.findFirst().orElse(LaunchProfile.UNKNOWN), 0);
    }

    /** Falls back to the log if the command leaves the size to the server; 0 if unknown. */
    int getContextPerSlot(StartupLog log) {
        return contextPerSlot > 0 ? contextPerSlot : log.getTotalContext() / partitionCount;
    }

    /** A user-specified context size is reduced only to keep KV types comparable. */
    boolean canShrinkContext() {
        return !userSetContext || nativeKvType != null;
    }

    /** The model's maximum context size, if it is known and smaller than the size that depthsweep chose. */
    Optional<Integer> findContextCap(StartupLog log) {
        return profile.findMaxContext(editor, log)
                .filter(cap -> !userSetContext && cap < contextPerSlot && !cap.equals(contextOverride));
    }

    @Nullable
    String findApiKey() {
        Optional<String> keyFile = editor.findValue("--api-key-file LLAMA_ARG_API_KEY_FILE");
        Optional<String> apiKey = profile.findApiKey(editor).or(() -> keyFile.flatMap(ServerCommand::readFirstKey));
        return apiKey.filter(key -> !key.isBlank()).orElse(null);
    }

    private static Optional<String> readFirstKey(String file) {
        try {
            Stream<String> lines = Files.readAllLines(Path.of(file)).stream();
            return lines.filter(line -> !line.isBlank() && !line.startsWith("#"))
                    .findFirst();
        } catch (IOException e) {
            throw new UserException(
                    "Cannot read --api-key-file " + FileNames.stripDirectory(file) + ". Check its path.", e);
        }
    }
}
