package depthsweep.prompt.corpus;

import depthsweep.common.TextFileReader;
import depthsweep.common.UserException;
import depthsweep.plan.parse.PlanBuilder;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.exc.StreamConstraintsException;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Reads {@code --prompts}: JSON lines, each with {@code prompt}, {@code text} or chat {@code messages}. */
final class PromptFileReader {
    static final int MAX_MIB = 16;
    private static final String HINT =
            "Each line needs {\"prompt\": \"...\"}, {\"text\": \"...\"} or {\"messages\": [...]}.";

    /** Bounds the memory of a record's tree, which can be many times the file's size. */
    private static final int MAX_JSON_TOKENS = 1_000_000;

    private static final StreamReadConstraints LIMITS =
            StreamReadConstraints.builder().maxTokenCount(MAX_JSON_TOKENS).build();
    private static final JsonMapper MAPPER = JsonMapper.builder(
                    JsonFactory.builder().streamReadConstraints(LIMITS).build())
            .disable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
            .build();

    private PromptFileReader() {}

    static List<String> read(Path file) {
        List<String> prompts = new ArrayList<>();
        try (JsonParser parser = MAPPER.createParser(TextFileReader.read(file, MAX_MIB, "Check --prompts."))) {
            int line = 1;
            try {
                for (JsonToken token = parser.nextToken(); token != null; token = parser.nextToken()) {
                    // The records may also be wrapped in an array.
                    if (token == JsonToken.START_ARRAY || token == JsonToken.END_ARRAY) {
                        continue;
                    }
                    line = parser.currentTokenLocation().getLineNr();
                    prompts.add(extractText(parser.readValueAsTree()));
                    if (prompts.getLast().isBlank()) {
                        throw new UserException(file + " line " + line + " has no prompt. " + HINT);
                    } else if (prompts.size() > PlanBuilder.MAX_RUNS) {
                        throw new UserException(file + " has more than " + PlanBuilder.MAX_RUNS
                                + " prompts, the limit of --runs. Each prompt is one run at every depth; use fewer.");
                    }
                }
            } catch (StreamConstraintsException e) {
                String reason =
                        " is nested too deeply or exceeds the file's limit of " + MAX_JSON_TOKENS + " JSON tokens.";
                throw new UserException(file + " line " + line + reason + " Keep only the prompts' text.", e);
            } catch (JacksonException e) {
                // The parser detects an unclosed record only on a later line.
                boolean isClosed = parser.streamReadContext().inRoot();
                int errorLine = isClosed ? parser.currentLocation().getLineNr() : line;
                throw new UserException(file + " line " + errorLine + " is not valid JSON. " + HINT, e);
            }
        }
        if (prompts.isEmpty()) {
            throw new UserException(file + " has no prompts. " + HINT);
        }
        return List.copyOf(prompts);
    }

    /** Also accepts a chat message ({@code content}) and a content part ({@code text}). */
    private static String extractText(JsonNode json) {
        if (json.isString()) {
            return json.stringValue();
        }
        if (json.isArray()) {
            Stream<String> texts = json.valueStream().map(PromptFileReader::extractText);
            return texts.filter(text -> !text.isBlank()).collect(Collectors.joining("\n\n"));
        }
        Stream<String> names =
                Stream.of("prompt", "text", "messages", "content").filter(json::hasNonNull);
        return names.findFirst().map(name -> extractText(json.path(name))).orElse("");
    }
}
