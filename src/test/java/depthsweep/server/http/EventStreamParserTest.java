package depthsweep.server.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import depthsweep.samplelog.entry.Fault;
import depthsweep.server.Response;
import depthsweep.server.StreamListener;
import depthsweep.server.dialect.openai.OpenAiProtocol;
import depthsweep.server.dialect.openai.RequestFormat;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Stream;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.RepetitionInfo;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class EventStreamParserTest {
    private static final String STREAM = """
            : keepalive 1/2

            event: ping
            data: not json

            data: {"choices":[{"delta":{"role":"assistant"}}]}

            data:{"choices":[{"delta":{"reasoning":"Grüße "}}]}

            data: {"choices":[{"delta":
            data: {"content":"語🙂"},"finish_reason":"length"}]}

            data: {"choices":[],"usage":{"prompt_tokens":7,"completion_tokens":3}}

            data: [DONE]

            """;

    private static Response parse(String stream, Collection<Integer> splitOffsets) {
        var builder = new ResponseBuilder(32, StreamListener.NONE);
        var parser = new EventStreamParser(new OpenAiProtocol("m", "/v1", RequestFormat.CHAT), builder);
        byte[] bytes = stream.getBytes(UTF_8);
        int from = 0;
        for (int to : Stream.concat(splitOffsets.stream().map(offset -> offset % bytes.length), Stream.of(bytes.length))
                .sorted()
                .toList()) {
            parser.parse(to * 1000L, ByteBuffer.wrap(bytes, from, to - from));
            from = to;
        }
        assertThat(builder.isComplete()).isTrue();
        return builder.build(0, 0, 200);
    }

    @RepeatedTest(300)
    void parsesStreamSplitAtAnyOffset(RepetitionInfo repetition) {
        var random = new SplittableRandom(repetition.getCurrentRepetition());
        List<Integer> splitOffsets =
                random.ints(random.nextInt(201), 0, 1001).boxed().toList();
        int lineEndingIndex = random.nextInt(3);
        Response response =
                parse(STREAM.replace("\n", List.of("\n", "\r\n", "\r").get(lineEndingIndex)), splitOffsets);
        assertThat(response.failure()).isNull();
        assertThat(response.text()).isEqualTo("Grüße 語🙂");
        assertThat(response.usage().generatedTokens()).isEqualTo(3);
        assertThat(response.finishReason()).isEqualTo("length");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            data: {"error":"boom"}                                                      | STREAM_ERROR
            {"error":{"message":"the request exceeds the available context size"}}      | CONTEXT_OVERFLOW
            data: {"object":"error","message":"The input is longer than the model's"}   | CONTEXT_OVERFLOW
            data: {"error":"context deadline exceeded"}                                 | STREAM_ERROR
            data: {"choices":[{"text":"a","finish_reason":"abort"}]}                    | STREAM_ERROR
            data: {"choices":[{"text":                                                  | STREAM_ERROR
            """)
    void reportsErrorEventAsFailure(String line, Fault fault) {
        assertThat(requireNonNull(
                                parse(line + "\n\ndata: [DONE]\n\n", List.of()).failure())
                        .fault())
                .isEqualTo(fault);
    }
}
