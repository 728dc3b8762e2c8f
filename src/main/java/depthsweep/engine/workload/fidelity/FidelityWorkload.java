package depthsweep.engine.workload.fidelity;

import depthsweep.common.UserException;
import depthsweep.engine.event.EventPublisher;
import depthsweep.engine.request.FilledPrefix;
import depthsweep.engine.schedule.FidelityHistory;
import depthsweep.engine.schedule.MeasurementTask;
import depthsweep.engine.schedule.TaskOutcome;
import depthsweep.engine.workload.ClientGroup;
import depthsweep.engine.workload.Workload;
import depthsweep.engine.workload.depth.ProbeRunner;
import depthsweep.prompt.corpus.Corpus;
import depthsweep.report.text.NoteFormatter;
import depthsweep.samplelog.entry.FidelityResult;
import depthsweep.samplelog.entry.FidelityResult.Distributions;
import depthsweep.samplelog.entry.FidelityResult.FidelityWarning;
import depthsweep.samplelog.entry.FidelityResult.Recall;
import depthsweep.samplelog.entry.FidelityResult.WarningCode;
import depthsweep.server.Capabilities.Feature;
import depthsweep.server.ChatTemplate;
import depthsweep.server.InferenceClient;
import depthsweep.server.Prompt;
import depthsweep.server.Tokenizer;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Runs the fidelity probes that a depth still needs, and stores their result.
 *
 * @param hasNonce the prefix starts with random text, so its distributions cannot be compared between variants
 */
public record FidelityWorkload(
        ClientGroup client,
        ProbeRunner probes,
        DistributionProbe distributionProbe,
        RecallProbe recallProbe,
        boolean hasNonce)
        implements Workload {
    private static final Set<WarningCode> FAILURE_CODES =
            Set.of(WarningCode.DISTANCE_FAILED, WarningCode.RECALL_FAILED);

    public static Workload of(
            ClientGroup client, ProbeRunner probes, Corpus corpus, NeedleCorpus needles, boolean hasNonce)
            throws InterruptedException {
        InferenceClient server = client.context().getServer();
        Tokenizer tokenizer = server.getApi().fetchTokenizer();
        ChatTemplate template = fetchChatTemplate(server, tokenizer != null);
        int availableTokens = client.context().settings().computeContextSize(0);
        var recallProbe = new RecallProbe(
                needles, tokenizer, template, server.getCapabilities().has(Feature.CHAT_TEMPLATE), availableTokens);
        return new FidelityWorkload(client, probes, new DistributionProbe(corpus, tokenizer), recallProbe, hasNonce);
    }

    private static @Nullable ChatTemplate fetchChatTemplate(InferenceClient server, boolean usesTokenIds)
            throws InterruptedException {
        try {
            ChatTemplate template = server.getApi().fetchChatTemplate();
            return template != null && (template.head() instanceof Prompt.Tokens) == usesTokenIds ? template : null;
        } catch (UserException _) {
            // The template is optional, so an endpoint that disconnects or requires another API key is ignored.
            return null;
        }
    }

    @Override
    public TaskOutcome run(MeasurementTask task) throws InterruptedException {
        FilledPrefix filled =
                client.context().getCache().findPrefix(task.testCase().depth());
        filled = filled == null ? probes.fillCache(task).prefix() : filled;
        if (filled != null) {
            measureFidelity(
                    new CachedPrefix(client, filled), client.context().state().getFidelityHistory());
        }
        return new TaskOutcome.Completed();
    }

    private void measureFidelity(CachedPrefix prefix, FidelityHistory history) throws InterruptedException {
        List<FidelityWarning> warnings = new ArrayList<>();
        List<FidelityResult> earlier = history.results();
        var distributions = history.needsDistributions() ? measureDistributions(prefix, earlier, warnings) : null;
        var recall = history.needsRecall() ? measureRecall(prefix, earlier, warnings) : null;
        Stream<WarningCode> failures =
                warnings.stream().map(FidelityWarning::code).filter(FAILURE_CODES::contains);
        boolean hasFailedAgain = !earlier.isEmpty() && failures.anyMatch(earlier.getLast()::hasWarning);
        if (hasFailedAgain && prefix.depth != history.depths().getLast()) {
            warnings.add(new FidelityWarning(WarningCode.GAVE_UP, null));
        }
        EventPublisher events = client.context().events();
        for (FidelityWarning warning : warnings) {
            if (!history.hasWarning(warning.code())) {
                events.print(NoteFormatter.format(warning));
            }
        }
        events.append(List.of(new FidelityResult(events.variant(), prefix.depth, distributions, recall, warnings)));
    }

    private @Nullable Distributions measureDistributions(
            CachedPrefix prefix, List<FidelityResult> earlier, List<FidelityWarning> warnings)
            throws InterruptedException {
        boolean isCold = client.context().profile().isCold();
        if (isCold || hasNonce) {
            warnings.add(new FidelityWarning(isCold ? WarningCode.COLD : WarningCode.NONCE, null));
            return null;
        }
        boolean hadLogprobs = earlier.stream().anyMatch(result -> result.distributions() != null);
        try {
            Distributions distributions = distributionProbe.measureDistributions(prefix);
            if (distributions == null && hadLogprobs) {
                warnings.add(new FidelityWarning(WarningCode.DISTANCE_FAILED, "the responses had no logprobs"));
            } else if (distributions == null) {
                warnings.add(new FidelityWarning(WarningCode.NO_LOGPROBS, null));
            } else if (client.context().getServer().getCapabilities().has(Feature.CHAT_TEMPLATE)) {
                warnings.add(new FidelityWarning(WarningCode.REPLY_OPENINGS, null));
            }
            return distributions;
        } catch (ProbeFailedException | UserException e) {
            boolean isUnsupported = !hadLogprobs && e instanceof ProbeFailedException failure && failure.isRejected;
            WarningCode code = isUnsupported ? WarningCode.NO_LOGPROBS : WarningCode.DISTANCE_FAILED;
            warnings.add(new FidelityWarning(code, e.getMessage()));
            return null;
        }
    }

    private @Nullable Recall measureRecall(
            CachedPrefix prefix, List<FidelityResult> earlier, List<FidelityWarning> warnings)
            throws InterruptedException {
        Optional<Recall> first = earlier.stream()
                .map(FidelityResult::recall)
                .filter(Objects::nonNull)
                .findFirst();
        if (!recallProbe.hasChatTemplate()) {
            warnings.add(new FidelityWarning(WarningCode.NO_TEMPLATE, null));
        }
        try {
            boolean isReduced = client.context().profile().isCold() || prefix.isReprocessingExpensive();
            RecallProbe.Result result = first.isEmpty()
                    ? recallProbe.calibrateAndMeasure(prefix, isReduced)
                    : recallProbe.measureRecall(prefix, first.get().reasoned(), isReduced);
            if (result == null || result.isIncomplete()) {
                warnings.add(
                        new FidelityWarning(result == null ? WarningCode.UNABLE : WarningCode.STILL_REASONING, null));
            }
            return result == null || result.recall().answers().isEmpty() ? null : result.recall();
        } catch (ProbeFailedException | UserException e) {
            warnings.add(new FidelityWarning(WarningCode.RECALL_FAILED, e.getMessage()));
            return null;
        }
    }
}
