package depthsweep.report.text;

import static depthsweep.common.NumberFormats.formatFixed;

import depthsweep.analysis.Cliff;
import depthsweep.analysis.Comparison;
import depthsweep.analysis.Curve;
import depthsweep.analysis.CurveSummary;
import depthsweep.analysis.XAxisMode;
import depthsweep.common.NumberFormats;
import depthsweep.series.Estimate;
import depthsweep.series.Metric;
import depthsweep.series.RunConditions;
import org.jspecify.annotations.Nullable;

/** Formats numbers and names for sentences, table cells and chart labels. */
public final class ValueFormatter {
    private static final int MAX_NAME_LENGTH = 48;

    private static final double MIN_DISPLAYED_VALUE = 5e-7;

    private ValueFormatter() {}

    /** Keeps three significant digits, and all digits of the integer part. */
    public static String formatNumber(double value) {
        int decimals = Math.abs(value) < MIN_DISPLAYED_VALUE ? 0 : 2 - (int) Math.floor(Math.log10(Math.abs(value)));
        return formatFixed(value, Math.clamp(decimals, 0, 6));
    }

    public static String formatRatio(double value) {
        return formatFixed(value, value < 0.1 ? 3 : 2) + "x";
    }

    public static String formatPercent(double fraction) {
        return formatFixed(fraction * 100, 0) + "%";
    }

    /** Formats a fidelity metric with its 95% confidence interval. A proportion's is asymmetric, so it is a range. */
    public static String formatEstimate(Metric metric, Estimate estimate) {
        if (metric == Metric.KL) {
            String interval = " ± " + formatNumber(estimate.getHalfWidthOrZero());
            return formatNumber(estimate.mean()) + (hasInterval(metric, estimate) ? interval : "");
        }
        String interval = " (" + formatFixed(100 * estimate.low(), 0) + "–" + formatPercent(estimate.high()) + ")";
        return formatPercent(estimate.mean()) + (hasInterval(metric, estimate) ? interval : "");
    }

    /** Whether {@link #formatEstimate} shows an interval. */
    public static boolean hasInterval(Metric metric, Estimate estimate) {
        return metric == Metric.KL
                ? estimate.getHalfWidthOrZero() >= MIN_DISPLAYED_VALUE
                : estimate.halfWidth() != null;
    }

    /** Rounds a token count, as in 993, 2.5K or 230K. */
    public static String formatTokens(double count) {
        if (count < NumberFormats.K) {
            return Long.toString(Math.round(count));
        }
        double thousands = count / NumberFormats.K;
        return formatFixed(thousands, thousands < 20 ? 1 : 0).replace(".0", "") + "K";
    }

    public static String formatAxis(XAxisMode axis) {
        return axis == XAxisMode.DEPTH ? "depth" : "context";
    }

    public static String formatPosition(XAxisMode axis, double position) {
        return formatAxis(axis) + " " + formatTokens(position);
    }

    public static String formatMetric(Metric speed) {
        return speed == Metric.COLD_PP ? "cold pp" : speed.getId();
    }

    public static String formatPhase(Metric speed) {
        return speed == Metric.TG ? "decode" : speed.isCold() ? "cold prefill" : "prefill";
    }

    public static String formatShape(CurveSummary summary, XAxisMode axis) {
        Cliff cliff = summary.cliff();
        if (cliff != null) {
            return "cliff at " + formatTokens(axis.getPosition(cliff.after()));
        }
        if (summary.hasTooFewDepths()) {
            return "too few depths to classify";
        }
        return summary.isNoisy() ? "noisy, no cliff" : "smooth";
    }

    public static String formatLabel(Curve curve) {
        return (formatName(curve.series().name()) + " " + curve.qualifier()).strip();
    }

    public static String formatBaseline(Comparison comparison) {
        return formatName(comparison.getBaseline().name());
    }

    public static @Nullable String formatSampling(RunConditions conditions) {
        return conditions.temperature() == null ? null : "temperature " + conditions.temperature();
    }

    public static String formatName(String name) {
        return shortenText(name, MAX_NAME_LENGTH);
    }

    /** Returns one printable line. Removes the middle, because long names usually differ at either end. */
    public static String shortenText(String text, int maxLength) {
        String line = text.replaceAll("[\\p{C}\\p{Zl}\\p{Zp}]+", " ").strip();
        int[] codePoints = line.codePoints().toArray();
        if (codePoints.length <= maxLength) {
            return line;
        }
        int half = maxLength / 2;
        return new String(codePoints, 0, half) + "…" + new String(codePoints, codePoints.length - half + 1, half - 1);
    }
}
