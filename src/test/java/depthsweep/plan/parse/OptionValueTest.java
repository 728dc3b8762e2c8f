package depthsweep.plan.parse;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class OptionValueTest {
    private static List<String> splitCommand(String line) {
        return new OptionValue(List.of(line), "command", Path.of("")).splitCommand();
    }

    @Test
    void groupsQuotedWordsAndKeepsBackslashes() {
        assertThat(splitCommand(" s \\\n -m C:\\a\\b --x='a \"$1\"'b \"\" 'c''d'\t"))
                .containsExactly("s", "-m", "C:\\a\\b", "--x=a \"$1\"b", "", "cd");
    }

    @ParameterizedTest
    @ValueSource(strings = {"s \"a", "s \"a 'b'", "s 'a' b'"})
    void rejectsUnclosedQuote(String line) {
        assertThatThrownBy(() -> splitCommand(line)).hasMessageContaining("never closed");
    }

    @Test
    void acceptsWordOfManyQuotedParts() {
        assertThat(splitCommand("'a'b".repeat(100_000))).containsExactly("ab".repeat(100_000));
    }
}
