package depthsweep.analysis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import depthsweep.report.text.ValueFormatter;
import depthsweep.samplelog.entry.TopLogprobs;
import depthsweep.series.Estimate;
import depthsweep.series.Metric;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class KlDivergenceTest {
    /** Returns the {@code topCount} most likely tokens. A token's id is its index in {@code probabilities}. */
    private static TopLogprobs createTopLogprobs(int topCount, double... probabilities) {
        int[] tokens = IntStream.range(0, probabilities.length)
                .boxed()
                .sorted(Comparator.comparingDouble(token -> -probabilities[token]))
                .limit(topCount)
                .mapToInt(token -> token)
                .toArray();
        float[] logprobs = new float[topCount];
        IntStream.range(0, topCount).forEach(i -> logprobs[i] = (float) Math.log(probabilities[tokens[i]]));
        return new TopLogprobs(tokens, logprobs);
    }

    @Test
    void isExactForCompleteDistributions() {
        assertThat(KlDivergence.computeLowerBound(createTopLogprobs(2, 0.5, 0.5), createTopLogprobs(2, 0.25, 0.75)))
                .isCloseTo(0.143841, within(1e-6));
        assertThat(KlDivergence.computeLowerBound(createTopLogprobs(2, 0.25, 0.75), createTopLogprobs(2, 0.5, 0.5)))
                .isCloseTo(0.130812, within(1e-6));
        assertThat(KlDivergence.computeLowerBound(
                        createTopLogprobs(2, 0.6, 0.3, 0.1), createTopLogprobs(2, 0.6, 0.3, 0.1)))
                .isZero();
    }

    @Test
    void putsUnlistedMassInOneBucket() {
        double expected = 0.5 * Math.log(0.5 / 0.4) + 0.3 * Math.log(0.3 / 0.25) + 0.2 * Math.log(0.2 / 0.35);
        assertThat(KlDivergence.computeLowerBound(
                        createTopLogprobs(2, 0.5, 0.3, 0.1, 0.1), createTopLogprobs(2, 0.4, 0.25, 0.2, 0.15)))
                .isCloseTo(expected, within(1e-6));
    }

    @Test
    void returnsLargeDivergenceForDisjointLists() {
        double expected = 0.9 * Math.log(0.9 / 0.06) + 0.1 * Math.log(0.1 / 0.94);
        assertThat(KlDivergence.computeLowerBound(
                        createTopLogprobs(2, 0.9, 0.005, 0.004),
                        new TopLogprobs(new int[] {7, 8}, new float[] {(float) Math.log(0.9), (float) Math.log(0.06)})))
                .isCloseTo(expected, within(1e-6));
    }

    @Test
    void returnsAtMostTheTrueDivergence() {
        var random = new Random(1);
        for (int trial = 0; trial < 2000; trial++) {
            double noise = 4 * random.nextDouble();
            double[] logits = DoubleStream.generate(() -> 3 * random.nextGaussian())
                    .limit(60)
                    .toArray();
            double[] p = computeSoftmax(logits);
            double[] q = computeSoftmax(DoubleStream.of(logits)
                    .map(logit -> logit + noise * random.nextGaussian())
                    .toArray());
            double exact = IntStream.range(0, p.length)
                    .mapToDouble(i -> p[i] * Math.log(p[i] / q[i]))
                    .sum();
            int topCount = 2 + random.nextInt(19);

            assertThat(KlDivergence.computeLowerBound(createTopLogprobs(topCount, p), createTopLogprobs(topCount, q)))
                    .isBetween(0.0, exact + 1e-5);
            assertThat(KlDivergence.computeLowerBound(createTopLogprobs(60, p), createTopLogprobs(60, q)))
                    .isCloseTo(exact, within(1e-5));
        }
    }

    private static double[] computeSoftmax(double[] logits) {
        double total = DoubleStream.of(logits).map(Math::exp).sum();
        return DoubleStream.of(logits).map(logit -> Math.exp(logit) / total).toArray();
    }

    @Test
    void computesStudentAndWilsonIntervals() {
        assertThat(ValueFormatter.formatEstimate(Metric.KL, Estimate.of(Metric.KL, List.of(1.0, 2.0, 3.0))))
                .isEqualTo("2.00 ± 2.48");
        assertThat(ValueFormatter.formatEstimate(Metric.KL, Estimate.of(Metric.KL, List.of(0.0, 1e-9))))
                .isEqualTo("0");
        assertThat(ValueFormatter.formatEstimate(Metric.TOP1, Estimate.of(Metric.TOP1, Collections.nCopies(10, 1.0))))
                .isEqualTo("100% (72–100%)");
        assertThat(ValueFormatter.formatEstimate(
                        Metric.RECALL, Estimate.of(Metric.RECALL, List.of(1.0, 0.0, 0.0, 0.0))))
                .isEqualTo("25% (5–70%)");
    }
}
