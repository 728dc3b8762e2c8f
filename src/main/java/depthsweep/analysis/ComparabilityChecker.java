package depthsweep.analysis;

import static java.util.stream.Collectors.joining;

import depthsweep.analysis.Mismatch.Condition;
import depthsweep.analysis.Mismatch.NotComparable;
import depthsweep.analysis.Mismatch.Reason;
import depthsweep.series.Metric;
import depthsweep.series.RunConditions;
import depthsweep.series.Series;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds differences in how the series were measured, which can make their ratios misleading. */
public record ComparabilityChecker(Comparison comparison) {
    public static List<Mismatch> findAll(Comparison comparison) {
        var checker = new ComparabilityChecker(comparison);
        List<Mismatch> mismatches = new ArrayList<>();
        Stream.of(Condition.values()).forEach(condition -> checker.checkCondition(condition, mismatches));
        comparison.listCandidates().forEach(candidate -> checker.checkOverlap(candidate, mismatches));
        mismatches.addAll(comparison.distributionMismatches());
        return mismatches;
    }

    private void checkCondition(Condition condition, List<Mismatch> mismatches) {
        Map<Object, List<String>> namesByValue = new LinkedHashMap<>();
        // No warning is needed if each series is named after its value.
        boolean namedByValue = true;
        for (Series series : comparison.series()) {
            Object value = switch (condition) {
                case MODEL -> identifyModel(series);
                case HARDWARE -> series.conditions().hardware();
                case PP_SIZE -> listProbeSizes(series, Metric.PP);
                case TG_SIZE -> listProbeSizes(series, Metric.TG);
                case TEMPERATURE -> series.conditions().temperature();
                case CONTEXT -> series.conditions().context();
            };
            if (value != null) {
                namesByValue.computeIfAbsent(value, _ -> new ArrayList<>()).add(series.name());
            }
            namedByValue &= series.name().equals(value);
        }
        if (namesByValue.size() > 1 && !namedByValue) {
            mismatches.add(new Mismatch.DifferentValues(condition, namesByValue));
        }
    }

    /** Equal weights get one name, and different weights under one name are numbered. */
    private @Nullable Object identifyModel(Series series) {
        RunConditions canonical = findFirstWithSameModel(series);
        String name = canonical.model();
        List<RunConditions> sameNamedModels = comparison.series().stream()
                .map(this::findFirstWithSameModel)
                .filter(conditions -> Objects.equals(conditions.model(), name))
                .distinct()
                .toList();
        int number = sameNamedModels.indexOf(canonical) + 1;
        return name == null || sameNamedModels.size() == 1 ? name : new Mismatch.NumberedModel(name, number);
    }

    private RunConditions findFirstWithSameModel(Series series) {
        RunConditions target = series.conditions();
        return comparison.series().stream()
                .map(Series::conditions)
                .filter(other -> switch (other.identity().compareWeights(target.identity())) {
                    case SAME -> true;
                    case DIFFERENT -> false;
                    case UNVERIFIED -> Objects.equals(other.model(), target.model());
                })
                .findFirst()
                .orElse(target);
    }

    private @Nullable String listProbeSizes(Series series, Metric metric) {
        String sizes = comparison.getCurves(metric, series).stream()
                .map(curve -> curve.hasSingleProbeSize() ? metric.formatTestName(curve.getProbeSize()) : "mixed")
                .distinct()
                .collect(joining(", "));
        return sizes.isEmpty() ? null : sizes;
    }

    private void checkOverlap(Series series, List<Mismatch> mismatches) {
        Series baseline = comparison.getBaseline();
        List<SpeedRatio> ratios = comparison.getRatios(series);
        boolean noPrefillRatio = ratios.stream().allMatch(ratio -> ratio.getMetric() == Metric.TG);
        if (noPrefillRatio && (isColdVersusCached(series, baseline) || isColdVersusCached(baseline, series))) {
            mismatches.add(new NotComparable(series, Reason.COLD_VERSUS_CACHED));
        } else if (ratios.isEmpty()) {
            mismatches.add(new NotComparable(series, Reason.NO_SHARED_CONTEXT));
        }
    }

    private boolean isColdVersusCached(Series cold, Series cached) {
        return comparison.getCurves(Metric.PP, cold).isEmpty()
                && !comparison.getCurves(Metric.COLD_PP, cold).isEmpty()
                && !comparison.getCurves(Metric.PP, cached).isEmpty();
    }
}
