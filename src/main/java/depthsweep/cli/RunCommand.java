package depthsweep.cli;

import static depthsweep.cli.OptionParser.getLastValue;

import depthsweep.app.DryRun;
import depthsweep.app.ExitStatus;
import depthsweep.app.Invocation;
import depthsweep.app.NewSweep;
import depthsweep.app.RunOptions;
import depthsweep.common.MessageSink;
import depthsweep.common.UserException;
import depthsweep.plan.Plan;
import depthsweep.plan.parse.OptionKey;
import depthsweep.plan.parse.OptionSet;
import depthsweep.plan.parse.OptionValue;
import depthsweep.plan.parse.PlanBuilder;
import depthsweep.redact.Placeholders;
import depthsweep.redact.SweepRedactor;
import depthsweep.redact.ValueAllowlist;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.apache.commons.cli.CommandLine;

/** {@code depthsweep run}: starts a new sweep. */
record RunCommand(NewSweep sweep, boolean dryRun) {
    /** llama-benchy options that are accepted and ignored, with the reason. */
    private static final Map<String, String> IGNORED_OPTIONS = new TreeMap<>(Map.of(
            "tokenizer", "the server counts the tokens",
            "exact-tg", "requests always disable the end-of-sequence token if the server supports that",
            "skip-coherence", "there is no coherence test",
            "adapt-prompt", "prompts are always sized by the server's token counts",
            "no-adapt-prompt", "prompts are always sized by the server's token counts"));

    static final OptionParser PARSER = createParser();

    private static OptionParser createParser() {
        var parser = new OptionParser("run", """
                Usage: depthsweep [run] [--base-url URL] [options]
                       depthsweep run --kv TYPE... [options] -- SERVER COMMAND
                       depthsweep run PLAN.yaml [options]

                Measures a running server, launches one per KV cache type, or runs a plan file. Also accepts
                llama-benchy's options.
                """);
        for (OptionKey key : OptionKey.values()) {
            switch (key.getArity()) {
                case NONE -> parser.addFlag(key.getId(), key.getDescription());
                case ONE, REPEATED -> parser.addOption(key.getId(), key.getValueName(), key.getDescription());
                case MANY -> parser.addOption(key.getId(), key.getValueName() + "...", key.getDescription());
            }
        }
        parser.addOption("out", "DIR", "Write the results and the charts to DIR.")
                .addOption("set", "NAME=VALUE", "Override a plan's variable or matrix axis. Repeat for more values.")
                .addFlag("dry-run", "Print the server commands and the token totals, and start nothing.")
                .addFlag("no-results-on-fail", "Abort at the first failure, and print no result.")
                .addOption("emit-progress", "PATH|-", "Write llama-benchy's progress events as JSON lines.")
                .addOption("book-url", "URL", "");
        for (String name : IGNORED_OPTIONS.keySet()) {
            parser = name.equals("tokenizer") ? parser.addOption(name, "NAME", "") : parser.addFlag(name, "");
        }
        return OutputOptionParser.addTo(parser);
    }

    static ExitStatus run(List<String> arguments, Invocation invocation) throws InterruptedException {
        RunCommand command = parse(arguments, invocation, invocation::printMessage);
        Plan plan = command.sweep.options().plan();
        SweepRedactor redactor = SweepRedactor.of(plan, invocation.environment());
        try {
            return command.dryRun
                    ? invocation.printResult(DryRun.describePlan(plan, redactor, invocation.directory()))
                    : command.sweep.run(invocation);
        } catch (UserException e) {
            throw e.mapMessage(redactor::redact);
        }
    }

    static RunCommand parse(List<String> arguments, Invocation invocation, MessageSink warnings) {
        int separatorIndex = arguments.indexOf("--");
        CommandLine line = PARSER.parse(separatorIndex < 0 ? arguments : arguments.subList(0, separatorIndex));
        OptionSet optionSet = toOptionSet(line, invocation.directory());
        if (separatorIndex >= 0) {
            List<String> serverCommand = arguments.subList(separatorIndex + 1, arguments.size());
            optionSet.setCommand(new OptionValue(serverCommand, "After --", invocation.directory()));
        }
        Path planFile = line.getArgList().isEmpty() ? null : parsePlanFile(line.getArgList(), invocation);
        var options = new RunOptions(
                PlanBuilder.build(optionSet, planFile),
                OutputOptionParser.parse(line, invocation),
                line.hasOption("no-results-on-fail"),
                getLastValue(line, "emit-progress"));
        var sweep = new NewSweep(options, planFile, getLastValue(line, "out"));
        IGNORED_OPTIONS.forEach((name, reason) -> {
            if (line.hasOption(name)) {
                warnings.print("--" + name + " has no effect: " + reason + ".");
            }
        });
        if (line.hasOption(OptionKey.POST_RUN_CMD.getId()) && !line.hasOption(OptionKey.NO_CACHE.getId())) {
            warnings.print("--post-run-cmd implies --no-cache, so every prompt is measured cold.");
        }
        return new RunCommand(sweep, line.hasOption("dry-run"));
    }

    private static OptionSet toOptionSet(CommandLine line, Path directory) {
        var optionSet = new OptionSet();
        BiConsumer<OptionKey, String> copyOption = (key, name) -> {
            if (line.hasOption(name)) {
                boolean isFlag = key.getArity() == OptionKey.Arity.NONE;
                List<String> values = isFlag ? List.of("true") : OptionParser.getValues(line, name);
                optionSet.set(key, new OptionValue(values, "--" + name, directory));
            }
        };
        copyOption.accept(OptionKey.CORPUS, "book-url");
        copyOption.accept(OptionKey.EXIT_ON_FIRST_FAIL, "no-results-on-fail");
        Stream.of(OptionKey.values()).forEach(key -> copyOption.accept(key, key.getId()));
        Map<String, List<String>> variables = new LinkedHashMap<>();
        for (String assignment : OptionParser.getValues(line, "set")) {
            String[] parts = assignment.split("=", 2);
            if (parts.length < 2 || parts[0].isEmpty()) {
                throw PARSER.createUsageError("--set requires NAME=VALUE.");
            }
            variables.computeIfAbsent(parts[0], _ -> new ArrayList<>()).add(parts[1]);
        }
        variables.forEach(
                (name, values) -> optionSet.setVariable(name, new OptionValue(values, "--set " + name, directory)));
        return optionSet;
    }

    private static Path parsePlanFile(List<String> operands, Invocation invocation) {
        String firstOperand = operands.getFirst();
        if (firstOperand.contains("://")) {
            throw PARSER.createUsageError("Pass a server URL as --base-url URL.");
        }
        Path file = invocation.resolvePath(firstOperand);
        if (operands.size() > 1 || !(firstOperand.matches("(?i).*\\.(ya?ml|json)") || Files.exists(file))) {
            String unexpected = Files.exists(file) ? operands.getLast() : firstOperand;
            // The argument may be an API key whose option name was omitted.
            throw PARSER.createUsageError("Unexpected argument '"
                    + (ValueAllowlist.isWordSequence(unexpected) ? unexpected : Placeholders.format("not shown"))
                    + "': run accepts one plan file, and a server command goes after --.");
        }
        return file;
    }
}
