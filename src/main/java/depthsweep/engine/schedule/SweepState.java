package depthsweep.engine.schedule;

import static java.util.Objects.requireNonNull;

import depthsweep.engine.event.SweepEvent;
import depthsweep.metrics.SweepResult;
import depthsweep.plan.Plan;
import depthsweep.plan.Variant;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Consumer;

/** The fold of a sweep's sample log: first its stored entries, then each one that is appended. */
public final class SweepState implements Consumer<SweepEvent> {
    private final Map<String, VariantState> variants = new LinkedHashMap<>();

    /** Matches the variants by index, because the names in {@code stored} are redacted. */
    public SweepState(Plan plan, SweepResult stored) {
        for (int i = 0; i < plan.variants().size(); i++) {
            Variant variant = plan.variants().get(i);
            variants.put(
                    variant.name(),
                    new VariantState(i, variant, stored.getVariants().get(i)));
        }
    }

    public VariantState getVariant(String name) {
        return requireNonNull(variants.get(name));
    }

    /** In plan order. */
    Collection<VariantState> getVariants() {
        return variants.values();
    }

    @Override
    public void accept(SweepEvent event) {
        if (event instanceof SweepEvent.EntriesAppended appended) {
            appended.entries().forEach(getVariant(appended.variant())::apply);
        }
    }
}
