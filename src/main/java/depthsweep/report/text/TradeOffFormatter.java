package depthsweep.report.text;

import static depthsweep.analysis.FidelityTradeOff.poolSharedDepths;
import static depthsweep.report.text.ValueFormatter.formatEstimate;
import static depthsweep.report.text.ValueFormatter.formatName;
import static depthsweep.report.text.ValueFormatter.formatNumber;
import static depthsweep.report.text.ValueFormatter.formatPercent;
import static depthsweep.report.text.ValueFormatter.formatPosition;
import static depthsweep.report.text.ValueFormatter.formatRatio;

import depthsweep.analysis.Comparison;
import depthsweep.analysis.FidelityTradeOff;
import depthsweep.analysis.SpeedRatio.RatioPoint;
import depthsweep.analysis.XAxisMode;
import depthsweep.series.Estimate;
import depthsweep.series.Metric;
import depthsweep.series.Series;
import java.util.List;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** The wording of speed, size and fidelity relative to the baseline. */
public final class TradeOffFormatter {
    private TradeOffFormatter() {}

    /** Returns a sentence for each series that has a fidelity metric, except the baseline. */
    public static List<String> formatAll(Comparison comparison) {
        return FidelityTradeOff.listAll(comparison).stream()
                .filter(tradeOff -> !comparison.isBaseline(tradeOff.series()))
                .map(tradeOff -> format(tradeOff, comparison.getBaseline(), comparison.axis()))
                .toList();
    }

    private static String format(FidelityTradeOff tradeOff, Series baseline, XAxisMode axis) {
        Series series = tradeOff.series();
        var text = new StringJoiner("; ", formatName(series.name()) + " vs " + formatName(baseline.name()) + ": ", ".");
        tradeOff.findDecodeRatio().ifPresent(point -> text.add(formatSpeed(point, axis)));
        tradeOff.findKvSizeRatio().ifPresent(ratio -> text.add("KV cache " + formatPercent(ratio) + " of the size"));
        Estimate kl = tradeOff.poolAllDepths(Metric.KL);
        Estimate top1 = tradeOff.poolAllDepths(Metric.TOP1);
        if (kl != null && top1 != null) {
            text.add(formatKl(kl, poolSharedDepths(Metric.KL, baseline, series)) + " and top-1 agreement "
                    + formatEstimate(Metric.TOP1, top1) + " over " + kl.values().size() + " positions");
        }
        Estimate recall = poolSharedDepths(Metric.RECALL, series, baseline);
        Estimate reference = poolSharedDepths(Metric.RECALL, baseline, series);
        if (recall != null && reference != null) {
            text.add("recall " + formatEstimate(Metric.RECALL, recall) + " vs "
                    + formatEstimate(Metric.RECALL, reference));
        } else if (tradeOff.hasLostRecall()) {
            text.add("unable to do the recall task, unlike the baseline");
        }
        return text.toString();
    }

    private static String formatSpeed(RatioPoint point, XAxisMode axis) {
        String location = " at " + formatPosition(axis, point.position());
        if (!point.significant() && point.isNearParity()) {
            return "no difference in decode speed" + location;
        }
        return "decodes " + formatRatio(point.value()) + " as fast" + location
                + (point.significant() ? "" : ", which is within noise or drift");
    }

    private static String formatKl(Estimate kl, @Nullable Estimate noiseFloor) {
        String text = "KL " + formatEstimate(Metric.KL, kl) + " nats";
        if (noiseFloor == null) {
            return text;
        }
        return text + (kl.mean() <= noiseFloor.high() ? " (within the noise floor of " : " (noise floor ")
                + formatNumber(noiseFloor.mean()) + ")";
    }
}
