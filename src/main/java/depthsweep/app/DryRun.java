package depthsweep.app;

import depthsweep.common.DisplayText;
import depthsweep.common.NumberFormats;
import depthsweep.common.ShellQuoting;
import depthsweep.engine.session.ServerConnection;
import depthsweep.launch.Launcher;
import depthsweep.plan.Depth;
import depthsweep.plan.Plan;
import depthsweep.plan.ServerTarget;
import depthsweep.plan.Settings;
import depthsweep.plan.Variant;
import depthsweep.prompt.corpus.Corpus;
import depthsweep.redact.PlanRedactor;
import depthsweep.redact.SweepRedactor;
import java.math.BigInteger;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;
import java.util.function.BiConsumer;
import java.util.function.UnaryOperator;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** Describes a plan's commands and token totals without running it. */
public final class DryRun {
    private DryRun() {}

    public static String describePlan(Plan plan, SweepRedactor secrets, Path workingDirectory) {
        Settings settings = plan.settings();
        int promptCount = Corpus.validateFiles(settings, workingDirectory);
        PlanRedactor redactor = secrets.getPlanRedactor();
        Plan redacted = redactor.redactPlan(plan);
        UnaryOperator<String> redact = secrets::redactPlanText;
        var text = new StringBuilder();
        for (int index = 0; index < plan.variants().size(); index++) {
            Variant variant = plan.variants().get(index);
            text.append(variant.name().isEmpty() ? "  " : redact.apply(variant.name()) + ":\n  ");
            if (variant.target() instanceof ServerTarget.Launched launched) {
                Launcher.Preview preview = Launcher.buildPreview(ServerConnection.createLaunchRequest(
                        launched, variant, settings, Path.of("server.log"), secrets::redact));
                Map<String, String> environment = redactor.redactEnvironment(preview.environment());
                text.append(formatCommand(environment, redactor.redactCommand(preview.command()), redact));
            } else if (redacted.variants().get(index).target() instanceof ServerTarget.Running running) {
                text.append("measure the server at ").append(redact.apply(running.baseUrl()));
            }
            text.append('\n');
        }
        BiConsumer<String, @Nullable String> appendLine =
                (label, value) -> text.append(value == null ? "" : label + ": " + redact.apply(value) + "\n");
        appendLine.accept("Corpus", redacted.settings().text().corpus());
        appendLine.accept("Prompts (" + promptCount + ")", settings.text().prompts());
        appendLine.accept("After each run", redacted.settings().cache().postRunCommand());
        text.append(describeTotals(plan, settings.grid().computeRunCount(promptCount)));
        return DisplayText.stripControlCharacters(text.toString());
    }

    private static String describeTotals(Plan plan, int runCount) {
        Settings.Grid grid = plan.settings().grid();
        List<Integer> depths = grid.depths().stream().map(Depth::tokens).toList();
        List<Integer> pp = grid.pp();
        // Each pp is probed with each tg at each depth, so the totals are products of sums. They can exceed 2^63.
        long clientCount = sum(grid.concurrency());
        long probesPerPp = clientCount * runCount * grid.tg().size();
        boolean isCold = plan.settings().cache().noCache();
        // Drift repeats the first test case. Its prefix is still cached, unless a higher concurrency replaced it.
        long driftClients = depths.size() > 1 ? Collections.min(grid.concurrency()) : 0;
        long driftPrefixCount = isCold ? runCount : grid.concurrency().size() > 1 ? 1 : 0;
        long driftTokens = driftPrefixCount * depths.getFirst() + (long) runCount * pp.getFirst();
        BigInteger prefixTokens = isCold
                ? computeProduct(probesPerPp, pp.size(), sum(depths))
                : computeProduct(clientCount, countFillTokens(depths, pp.getLast()));
        BigInteger prompt = prefixTokens
                .add(computeProduct(probesPerPp, depths.size(), sum(pp)))
                .add(computeProduct(driftClients, driftTokens));
        BigInteger generated = computeProduct(clientCount, runCount, depths.size(), pp.size(), sum(grid.tg()))
                .add(computeProduct(driftClients, runCount, grid.tg().getFirst()));
        BigInteger variantCount = BigInteger.valueOf(plan.variants().size());
        String variants = variantCount + (plan.variants().size() == 1 ? " variant" : " variants");
        String maxDepth = NumberFormats.formatTokens(plan.settings().findMaxDepth());
        return variants + " x " + depths.size() + " depths to " + maxDepth + ": about "
                + formatTotals(prompt, generated) + " per variant, "
                + formatTotals(prompt.multiply(variantCount), generated.multiply(variantCount)) + " in total.\n";
    }

    private static String formatTotals(BigInteger promptTokens, BigInteger generatedTokens) {
        return String.format(Locale.ROOT, "%,d prompt tokens and %,d generated tokens", promptTokens, generatedTokens);
    }

    /** The last probe at one depth has already cached {@code maxPp} tokens of the next. */
    private static long countFillTokens(List<Integer> depths, int maxPp) {
        long tokenCount = depths.getFirst();
        for (int index = 1; index < depths.size(); index++) {
            tokenCount += Math.max(0, depths.get(index) - depths.get(index - 1) - maxPp);
        }
        return tokenCount;
    }

    private static long sum(List<Integer> values) {
        return values.stream().mapToLong(Integer::longValue).sum();
    }

    private static BigInteger computeProduct(long... factors) {
        return LongStream.of(factors).mapToObj(BigInteger::valueOf).reduce(BigInteger.ONE, BigInteger::multiply);
    }

    static String formatCommand(Map<String, String> environment, List<String> command, UnaryOperator<String> redact) {
        var line = new StringJoiner(" ");
        environment.forEach((name, value) -> line.add(name + "=" + ShellQuoting.quote(redact.apply(value))));
        command.forEach(argument -> line.add(ShellQuoting.quote(redact.apply(argument))));
        return line.toString();
    }
}
