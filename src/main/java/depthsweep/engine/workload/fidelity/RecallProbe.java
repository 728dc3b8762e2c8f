package depthsweep.engine.workload.fidelity;

import static java.util.Comparator.comparingDouble;

import depthsweep.engine.workload.fidelity.NeedleCorpus.Fact;
import depthsweep.samplelog.entry.FidelityResult.Answer;
import depthsweep.samplelog.entry.FidelityResult.FactPosition;
import depthsweep.samplelog.entry.FidelityResult.Recall;
import depthsweep.server.ChatTemplate;
import depthsweep.server.Prompt;
import depthsweep.server.Request;
import depthsweep.server.Response;
import depthsweep.server.Tokenizer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Tests recall of the inserted facts. Each question is a complete chat turn after the prefix: many templates contain
 * the date, so placing the template's head before the prefix would change the text daily.
 *
 * @param availableTokens the context that remains beyond any depth
 */
public record RecallProbe(
        NeedleCorpus needleCorpus,
        @Nullable Tokenizer tokenizer,
        @Nullable ChatTemplate template,
        boolean appliesChatTemplate,
        int availableTokens) {
    static final int FACT_COUNT = 6;

    /** The target offsets of the facts, as fractions of the prefix: two in each third. */
    private static final double[] FACT_OFFSET_FRACTIONS = {0.04, 0.2, 0.42, 0.58, 0.8, 0.98};

    private static final List<FactPosition> FACT_POSITIONS = List.of(FactPosition.values());

    private static final int ANSWER_TOKENS = 24;
    /** A chat endpoint does not allow prefilling the answer, so the model needs tokens to restate the question. */
    private static final int CHAT_ANSWER_TOKENS = 64;

    private static final int MAX_REASONING_TOKENS = 2048;
    private static final Pattern DIGIT_GROUPING = Pattern.compile("(?<=\\d)[, -](?=\\d)");

    private enum Outcome {
        RECALLED,
        MISSED,
        STILL_REASONING
    }

    /** The answers, and whether any question reached the token limit while the model was still reasoning. */
    record Result(Recall recall, boolean isIncomplete) {}

    boolean hasChatTemplate() {
        return template != null || appliesChatTemplate;
    }

    /** Tries without reasoning, then with it. Null unless one mode answers all questions, half of them correctly. */
    @Nullable
    Result calibrateAndMeasure(CachedPrefix prefix, boolean isReduced)
            throws ProbeFailedException, InterruptedException {
        Result directResult = measureRecall(prefix, false, isReduced);
        if (isPassing(directResult)) {
            return directResult;
        }
        // One question on the most recent fact tests whether reasoning helps, before the cost of the full set.
        QuestionSet questionSet = selectQuestions(prefix);
        if (!hasChatTemplate() || sendQuestion(prefix, questionSet, FACT_COUNT - 1, true) != Outcome.RECALLED) {
            return null;
        }
        Result reasoningResult = measureRecall(prefix, true, isReduced);
        return isPassing(reasoningResult) ? reasoningResult : null;
    }

    private static boolean isPassing(Result result) {
        List<Boolean> outcomes = result.recall().listOutcomes();
        return !result.isIncomplete() && 2 * Collections.frequency(outcomes, true) >= outcomes.size();
    }

    /** Asks 3 questions instead of 6, one per third of the prefix, if either flag is true. */
    Result measureRecall(CachedPrefix prefix, boolean reasoningEnabled, boolean isReduced)
            throws ProbeFailedException, InterruptedException {
        QuestionSet questionSet = selectQuestions(prefix);
        List<Integer> factIndices = reasoningEnabled || isReduced
                ? List.of(0, 2, FACT_COUNT - 1)
                : IntStream.range(0, FACT_COUNT).boxed().toList();
        List<Answer> answers = new ArrayList<>();
        for (int factIndex : factIndices) {
            Outcome outcome = sendQuestion(prefix, questionSet, factIndex, reasoningEnabled);
            if (outcome != Outcome.STILL_REASONING) {
                FactPosition position = FACT_POSITIONS.get(factIndex * FACT_POSITIONS.size() / FACT_COUNT);
                answers.add(new Answer(position, outcome == Outcome.RECALLED));
            }
        }
        return new Result(new Recall(reasoningEnabled, answers), answers.size() < factIndices.size());
    }

    /** The facts to query, in text order, and the text that precedes each question. */
    private record QuestionSet(String preamble, List<Fact> facts) {}

    private QuestionSet selectQuestions(CachedPrefix prefix) throws InterruptedException {
        int prefixChars = prefix.getCharCount();
        List<Fact> candidates = new ArrayList<>(needleCorpus.getFactsWithin(prefixChars));
        if (candidates.size() < FACT_COUNT) {
            List<Fact> facts = needleCorpus.getStandaloneFacts();
            String sentences = facts.stream().map(Fact::formatSentence).collect(Collectors.joining());
            return new QuestionSet("\n\n" + sentences + "\n\n", facts);
        }
        List<Fact> selectedFacts = new ArrayList<>();
        for (double fraction : FACT_OFFSET_FRACTIONS) {
            double offset = fraction * prefixChars;
            selectedFacts.add(
                    Collections.min(candidates, comparingDouble(fact -> Math.abs(fact.endOffset() - offset))));
            candidates.remove(selectedFacts.getLast());
        }
        selectedFacts.sort(Comparator.comparingInt(Fact::endOffset));
        return new QuestionSet("\n\n", selectedFacts);
    }

    private Outcome sendQuestion(CachedPrefix prefix, QuestionSet questionSet, int factIndex, boolean reasoningEnabled)
            throws ProbeFailedException, InterruptedException {
        Fact fact = questionSet.facts().get(factIndex);
        Prompt question = buildQuestion(questionSet.preamble(), fact, reasoningEnabled);
        int questionLength = switch (question) {
            case Prompt.Tokens(int[] ids) -> ids.length;
            case Prompt.Text(String text) -> text.length();
        };
        int maxTokens = reasoningEnabled
                ? Math.clamp(availableTokens - questionLength - 1, CHAT_ANSWER_TOKENS, MAX_REASONING_TOKENS)
                : appliesChatTemplate ? CHAT_ANSWER_TOKENS : ANSWER_TOKENS;
        Response response = prefix.sendRequest(question, maxTokens, Request.Purpose.ANSWER);
        // No question contains a code, so a code in the reasoning text also counts as recalled.
        if (DIGIT_GROUPING.matcher(response.text()).replaceAll("").contains(fact.code())) {
            return Outcome.RECALLED;
        }
        return "length".equals(response.finishReason()) && (reasoningEnabled || containsReasoning(response))
                ? Outcome.STILL_REASONING
                : Outcome.MISSED;
    }

    private static boolean containsReasoning(Response response) {
        return response.text().contains("<think>")
                || response.chunks().stream().anyMatch(chunk -> chunk.reasoningChars() > 0);
    }

    /** Prefills the answer up to the code, unless the model is to reason or the server applies the template. */
    private Prompt buildQuestion(String preamble, Fact fact, boolean reasoningEnabled) throws InterruptedException {
        String question =
                "In the text above, what is the passcode of the " + fact.owner() + "? Answer with the number alone.";
        if (template == null) {
            return encodeText(preamble + question + (appliesChatTemplate ? "" : "\n\n" + fact.formatOpening()));
        }
        Prompt prompt = encodeText(preamble)
                .plus(template.head())
                .plus(encodeText(question))
                .plus(template.tail());
        return reasoningEnabled ? prompt : prompt.plus(encodeText(fact.formatOpening()));
    }

    private Prompt encodeText(String text) throws InterruptedException {
        return tokenizer == null ? new Prompt.Text(text) : new Prompt.Tokens(tokenizer.encode(text, false));
    }
}
