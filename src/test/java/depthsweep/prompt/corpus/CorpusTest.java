package depthsweep.prompt.corpus;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpServer;
import depthsweep.common.UserException;
import depthsweep.plan.parse.OptionKey;
import depthsweep.testing.TestPlans;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CorpusTest {
    private static final String BOOK =
            IntStream.range(0, 2000).mapToObj(i -> "w" + i).collect(Collectors.joining(" "));

    @TempDir
    Path directory;

    private final List<String> notices = new ArrayList<>();

    private Corpus open(Map<OptionKey, String> values) {
        return Corpus.open(TestPlans.of(values).settings(), directory, notices::add);
    }

    private Corpus openWithFile(OptionKey key, String text) throws IOException {
        return open(
                Map.of(key, Files.writeString(directory.resolve("file"), text).toString()));
    }

    private static String getFirstWord(String text) {
        return text.split("\\s", 2)[0];
    }

    @Test
    void derivesTextOnlyFromSeed() {
        // A change here means that sweeps stored by earlier releases can no longer be resumed.
        assertThat(open(Map.of()).getDigest()).isEqualTo("8e9cd9ef6815d387");
        assertThat(open(Map.of(OptionKey.SEED, "43")).getPrefix(0, 99))
                .isNotEqualTo(open(Map.of()).getPrefix(0, 99));
    }

    @Test
    void returnsExactPrefixThatIsStableAsItGrows() throws IOException {
        for (Corpus corpus : List.of(open(Map.of()), openWithFile(OptionKey.CORPUS, BOOK))) {
            for (int client : new int[] {0, 3}) {
                String shorter = "";
                for (int charCount : new int[] {0, 1, 7, 500, 8_000, 9_000, 50_000}) {
                    String longer = corpus.getPrefix(client, charCount);
                    assertThat(longer).hasSize(charCount).startsWith(shorter);
                    shorter = longer;
                }
            }
        }
    }

    @Test
    void usesDistinctFirstWordsForClientsAndPassages() throws IOException {
        for (Corpus corpus : List.of(open(Map.of()), openWithFile(OptionKey.CORPUS, BOOK))) {
            assertThat(Stream.concat(
                                    IntStream.range(0, 256).mapToObj(client -> corpus.getPrefix(client, 40)),
                                    IntStream.range(-50, 50).mapToObj(key -> corpus.getPassage(key, 40)))
                            .map(CorpusTest::getFirstWord))
                    .doesNotHaveDuplicates();
        }
    }

    @Test
    void limitsRepeatedEightGrams() {
        String text = open(Map.of()).getPrefix(0, 4_500_000);
        assertThat(text.chars()
                        .filter(c -> c == '{' || c == '}' || c == '|' || c > '~')
                        .count())
                .isZero();
        int[] words = Stream.of(text.split("\\s+")).mapToInt(String::hashCode).toArray();
        long distinct = IntStream.rangeClosed(0, words.length - 8)
                .mapToLong(index -> Arrays.stream(words, index, index + 8)
                        .asLongStream()
                        .reduce(0, (hash, word) -> TextGenerator.hashKey(hash + word)))
                .distinct()
                .count();
        assertThat(1 - distinct / (words.length - 7.0)).isLessThan(0.001);
    }

    @Test
    void generatesShortOpeningParagraph() {
        assertThat(open(Map.of()).getSuffix(0)).matches("\n\n[A-Z]\\S*( \\S+){6,11}");
    }

    @Test
    void extendsUserCorpusWithOneNoticeAndReservesEndForProbes() throws IOException {
        Corpus corpus = openWithFile(OptionKey.CORPUS, "\uFEFF" + BOOK);
        assertThat(BOOK).startsWith(corpus.getPrefix(0, 5_000));
        assertThat(notices).isEmpty();
        List<String> probeWords =
                List.of(corpus.getPassage(7, 500).split("\\s+")).subList(1, 50);
        assertThat(BOOK.split(" ")).containsAll(probeWords);
        assertThat(corpus.getPrefix(0, 30_000).split(" ")).doesNotContainAnyElementsOf(probeWords);
        assertThat(corpus.getPassage(7, 30_000)).hasSize(30_000);
        assertThat(notices).singleElement().asString().contains("extended with built-in text");
    }

    @Test
    void readsSameTextFromUrlAndFile() throws IOException {
        HttpServer server =
                HttpServer.create(new InetSocketAddress(InetAddress.getByAddress(new byte[] {127, 0, 0, 1}), 0), 0);
        server.createContext("/book", exchange -> {
            try (exchange) {
                exchange.sendResponseHeaders(200, 0);
                exchange.getResponseBody().write(BOOK.getBytes(UTF_8));
            }
        });
        server.start();
        try {
            String root = "http://127.0.0.1:" + server.getAddress().getPort();
            assertThat(open(Map.of(OptionKey.CORPUS, root + "/book")).getDigest())
                    .isEqualTo(openWithFile(OptionKey.CORPUS, BOOK).getDigest())
                    .isNotEqualTo(open(Map.of()).getDigest());
            assertThatThrownBy(() -> open(Map.of(OptionKey.CORPUS, root + "/none")))
                    .hasMessageContaining("HTTP 404");
        } finally {
            server.stop(0);
        }
    }

    @Test
    void readsEachFormOfPrompt() throws IOException {
        assertThat(openWithFile(OptionKey.PROMPTS, """
                {"prompt": "one"}

                {"id": 2, "text": "two"}
                {"messages": [{"role": "system", "content": "three"}, {"role": "user", "content": [{"type": "text", "text": "four"}]}]}
                """).prompts()).containsExactly("one", "two", "three\n\nfour");
    }

    @ParameterizedTest
    @ValueSource(strings = {"{\"question\": \"x\"}", "{\"prompt\": \"x\"", "prompt", "{\"prompt\": 5}"})
    void reportsLineOfInvalidPrompt(String line) {
        assertThatThrownBy(() ->
                        openWithFile(OptionKey.PROMPTS, "{\"prompt\": \"a\"}\n" + line + "\n{\"prompt\": \"b\"}\n"))
                .isInstanceOf(UserException.class)
                .hasMessageContaining("line 2 ");
    }
}
