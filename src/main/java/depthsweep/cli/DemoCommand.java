package depthsweep.cli;

import depthsweep.app.ExitStatus;
import depthsweep.app.Invocation;
import depthsweep.common.CacheDirectory;
import depthsweep.common.HomeDirectory;
import depthsweep.common.UserException;
import depthsweep.demo.CondaProgram;
import depthsweep.demo.TinyModel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** {@code depthsweep demo}: sweeps a generated random-weight model on llama-server. Needs no setup. */
final class DemoCommand {
    private static final List<String> DEFAULT_OPTIONS =
            List.of("--kv f16 q8_0 q4_0", "--depth 0-16K+2K", "--pp 1024", "--fidelity");
    private static final String RUN_EXAMPLE = "depthsweep run --kv f16 q8_0 -- ";

    static final OptionParser PARSER = new OptionParser("demo", """
            Usage: depthsweep demo [options of run]

            Sweeps a small random-weight model on llama-server, from PATH or installed from conda-forge.
            Accepts every option of depthsweep run, which overrides these defaults:

              %s
            """.formatted(String.join(" ", DEFAULT_OPTIONS)));

    private DemoCommand() {}

    static ExitStatus run(List<String> arguments, Invocation invocation) throws InterruptedException {
        if (arguments.contains("--")) {
            throw new UserException("demo accepts no server command. For your own server: " + RUN_EXAMPLE
                    + "llama-server -m model.gguf");
        }
        List<String> runArguments = new ArrayList<>(arguments);
        for (String option : DEFAULT_OPTIONS) {
            List<String> parts = List.of(option.split(" "));
            if (arguments.stream().noneMatch(argument -> argument.split("=", 2)[0].equals(parts.getFirst()))) {
                runArguments.addAll(parts);
            }
        }
        Path cacheDirectory = CacheDirectory.resolve(invocation.environment());
        Path modelFile = cacheDirectory.resolve("toy-model.gguf");
        int executableIndex = runArguments.size() + 1;
        runArguments.addAll(List.of("--", "llama-server", "-m", modelFile.toString()));

        // Report an invalid option or output path before the download starts.
        RunCommand command = RunCommand.parse(runArguments, invocation, _ -> {});
        if (!command.dryRun()) {
            command.sweep().checkOutputs(invocation);
        }
        Path executable = CondaProgram.LLAMA_SERVER.locate(invocation.environment(), invocation::printMessage);
        runArguments.set(executableIndex, executable.toString());
        TinyModel.DEMO.write(modelFile);
        invocation.printMessage("The model has random weights. The server, its kernels and its KV cache are real, but"
                + " the rates do not predict those of a real model. Random weights also exaggerate the fidelity loss"
                + " of a quantized cache, and score zero on recall.");
        ExitStatus status = RunCommand.run(runArguments, invocation);
        // An installed server is not on PATH, so print its path. depthsweep expands the quoted ~ itself.
        String quotedPath = "\"" + HomeDirectory.abbreviate(executable) + "\"";
        String program = executable.startsWith(cacheDirectory) ? quotedPath : "llama-server";
        invocation.printMessage("For your own model: " + RUN_EXAMPLE + program + " -m model.gguf");
        return status;
    }
}
