package depthsweep.redact;

import depthsweep.plan.Plan;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Redacts, in memory, the secrets that sample logs of format 1 stored in plain text. */
public final class LegacyRedactor {
    private final Plan plan;
    private final List<PlanRedactor.HiddenValue> hiddenValues;
    private final List<Secret> secrets;
    private final Map<String, String> variantNames = new HashMap<>();

    public LegacyRedactor(Plan storedPlan) {
        var redactor = new PlanRedactor();
        plan = redactor.redactPlan(storedPlan);
        hiddenValues = redactor.getHiddenValues();
        plan.variants()
                .forEach(variant -> variantNames.put(variant.name(), VariantNames.redact(variant, hiddenValues)));
        secrets = SecretScanner.findSecrets(hiddenValues, plan, Map.of());
    }

    /** The plan with placeholders by position. Its strings must still pass through {@link #redact}. */
    public Plan getPlan() {
        return plan;
    }

    public boolean hasSecrets() {
        return !hiddenValues.isEmpty();
    }

    public String redact(String text) {
        String name = variantNames.get(text);
        return name != null ? name : CredentialPatterns.redact(Secret.redactAll(secrets, text));
    }
}
