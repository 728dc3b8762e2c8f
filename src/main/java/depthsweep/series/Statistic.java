package depthsweep.series;

import java.util.List;

/** A mean and its uncertainty: an {@link Estimate} for fidelity metrics, and a {@link Summary} for all others. */
public sealed interface Statistic permits Summary, Estimate {
    double mean();

    /** In measurement order; empty if an imported file lacks them. */
    List<Double> values();
}
