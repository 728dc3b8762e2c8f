package depthsweep.engine.schedule;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class FidelityHistoryTest {
    @Test
    void selectsAtMostSixteenDepthsIncludingFirstAndLast() {
        for (int depthCount = 1; depthCount < 300; depthCount++) {
            assertThat(FidelityHistory.selectDepths(
                            IntStream.range(0, depthCount).boxed().toList()))
                    .hasSizeBetween(Math.min(depthCount, 9), 16)
                    .doesNotHaveDuplicates()
                    .isSorted()
                    .startsWith(0)
                    .endsWith(depthCount - 1);
        }
        assertThat(FidelityHistory.selectDepths(
                        IntStream.rangeClosed(0, 64).boxed().toList()))
                .hasSize(16)
                .contains(8, 16, 32);
    }
}
