package depthsweep.engine.validate;

import static org.assertj.core.api.Assertions.assertThat;

import depthsweep.samplelog.entry.OutputStats;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OutputClassifierTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            The ferry left before anyone had thought to count the crates again. | 14 | NORMAL
            It was GGGGGGGGGGGGGGGGGGGGGGGGGGGG                                 | 30 | ONE_TOKEN
            and so on and so on and so on and so on and so                      | 14 | LOOPING
            a\uFFFD\uFFFDb\uFFFDcd\uFFFD\uFFFDe                                 | 10 | INVALID_TEXT
            ''                                                                  | 32 | EMPTY
            aaaa                                                                | 4  | NORMAL
            """)
    void classifiesDegenerateAndRepetitiveOutput(String text, int tokenCount, OutputStats.OutputClass expected) {
        assertThat(OutputClassifier.classifyOutput(text, tokenCount)).isEqualTo(expected);
    }
}
