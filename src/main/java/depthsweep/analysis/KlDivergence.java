package depthsweep.analysis;

import depthsweep.samplelog.entry.TopLogprobs;
import java.util.ArrayList;
import java.util.List;
import org.apache.commons.lang3.ArrayUtils;

/** KL divergence between two distributions of which only the most likely tokens are known. */
final class KlDivergence {
    /** Servers compute in 32-bit floats, so a smaller probability mass is indistinguishable from zero. */
    private static final double MIN_TAIL_MASS = 1e-6;

    private KlDivergence() {}

    /**
     * Returns a lower bound on KL(baseline || other) in nats, which is exact if both lists are complete.
     *
     * <p>Tokens in both lists contribute exactly. The others share one tail bucket, which can only lower the sum, but
     * would give two disjoint lists a divergence of zero. A token missing from {@code other} has at most the
     * probability of its last token, so it is counted separately if the bucket would assign it more.
     */
    static double computeLowerBound(TopLogprobs baseline, TopLogprobs other) {
        double maxUnlistedQ = Math.exp(other.logprobs()[other.logprobs().length - 1]);
        double sum = 0;
        double tailP = 1;
        double tailQ = 1;
        List<Double> unmatched = new ArrayList<>();
        for (int i = 0; i < baseline.tokens().length; i++) {
            double p = Math.exp(baseline.logprobs()[i]);
            int matchIndex = ArrayUtils.indexOf(other.tokens(), baseline.tokens()[i]);
            if (matchIndex < 0) {
                unmatched.add(p);
            } else {
                double q = Math.exp(other.logprobs()[matchIndex]);
                sum += computeTerm(p, q);
                tailP -= p;
                tailQ -= q;
            }
        }
        for (double p : unmatched) {
            if (p * tailQ > maxUnlistedQ * Math.max(p, tailP)) {
                sum += computeTerm(p, maxUnlistedQ);
                tailP -= p;
                tailQ -= maxUnlistedQ;
            }
        }
        return sum + computeTerm(Math.max(MIN_TAIL_MASS, tailP), Math.max(MIN_TAIL_MASS, tailQ));
    }

    /** The extra q - p sums to zero over a distribution, and keeps each term non-negative despite rounding. */
    private static double computeTerm(double p, double q) {
        return Math.max(0, p * Math.log(p / q) + q - p);
    }
}
