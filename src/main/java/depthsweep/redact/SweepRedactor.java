package depthsweep.redact;

import depthsweep.common.HomeDirectory;
import depthsweep.plan.Plan;
import depthsweep.plan.ServerTarget;
import depthsweep.plan.Variant;
import java.net.URI;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** Redacts secrets, home directories and remote host names from everything that a sweep stores or prints. */
public final class SweepRedactor {
    private final PlanRedactor planRedactor;
    private final List<Secret> secrets;

    /** Removed even from positions that are otherwise allowlisted, such as a label or a path. */
    private final List<Secret> credentials;

    private final Map<String, Integer> otherHomeNumbers = new HashMap<>();
    private final Map<String, Pattern> remoteHosts = new LinkedHashMap<>();
    private final Plan storablePlan;

    /** Strings that bypass {@link #redact}, with their stored form. Resuming needs the remote host names. */
    private final Map<String, String> storableTexts = new HashMap<>();

    private SweepRedactor(Plan plan, Map<String, String> environment) {
        planRedactor = new PlanRedactor(environment);
        Plan redactedPlan = planRedactor.redactPlan(plan);
        secrets = SecretScanner.findSecrets(planRedactor.getHiddenValues(), redactedPlan, environment);
        credentials = secrets.stream().filter(Secret::isWholeCredential).toList();
        storablePlan = new PlanStringMapper(this::toStorableText).map(redactedPlan);
        Iterator<Variant> storable = storablePlan.variants().iterator();
        for (Variant variant : plan.variants()) {
            // A variant's name links later lines to the header, so both must store the same string.
            storableTexts.put(variant.name(), storable.next().name());
            if (variant.target() instanceof ServerTarget.Running running) {
                addHost(running.baseUrl());
            }
        }
    }

    private String toStorableText(String text) {
        String storable = HomeDirectory.replaceAll(Secret.redactAll(credentials, text), this::toStorableHome);
        storableTexts.put(storable, storable);
        return storable;
    }

    private void addHost(String baseUrl) {
        String host = URI.create(Placeholders.PATTERN.matcher(baseUrl).replaceAll("_"))
                .getHost();
        if (host != null && !host.matches("(?i)localhost|127\\.[\\d.]+|0\\.0\\.0\\.0|\\[::1?]")) {
            String name = Pattern.quote(host);
            // A name without a dot could be an ordinary word, so it matches only where it is used as an address.
            String address = "(?:(?<=://|@)" + name + "|(?<![\\w.-])" + name + "(?=:\\d))";
            String pattern = host.matches("[\\w-]+") ? address : "(?<![\\w-])" + name;
            remoteHosts.put(host, Pattern.compile(pattern + "(?![\\w-])"));
        }
    }

    public static SweepRedactor of(Plan plan, Map<String, String> environment) {
        return new SweepRedactor(plan, environment);
    }

    /** Redacts further commands and variables of this plan with the placeholders that the stored plan has. */
    public PlanRedactor getPlanRedactor() {
        return planRedactor;
    }

    /** Replaces secrets and remote hosts with placeholders, and any user's home directory with ~. */
    public String redact(String text) {
        return redactLocations(CredentialPatterns.redact(Secret.redactAll(secrets, text)));
    }

    /** For a plan string that {@link #getPlanRedactor} has processed, whose remaining values are allowlisted. */
    public String redactPlanText(String text) {
        return redactLocations(Secret.redactAll(credentials, text));
    }

    private String redactLocations(String text) {
        String redacted = HomeDirectory.redact(text);
        int hostNumber = 0;
        for (Map.Entry<String, Pattern> host : remoteHosts.entrySet()) {
            hostNumber++;
            if (redacted.contains(host.getKey())) {
                redacted = host.getValue().matcher(redacted).replaceAll("<host " + hostNumber + ">");
            }
        }
        return redacted;
    }

    /** As {@link #redact}, except that the stored plan's strings and the variant names are as in the header. */
    public String redactForSampleLog(String text) {
        String storable = storableTexts.get(text);
        return storable == null ? redact(text) : storable;
    }

    /** The plan for a sample log's header. */
    public Plan getStorablePlan() {
        return storablePlan;
    }

    /** Another user's home directory cannot be derived on resuming, so it is requested like a secret. */
    private String toStorableHome(String home) {
        if (home.equals(HomeDirectory.PATH)) {
            return Placeholders.OWN_HOME;
        }
        int number = otherHomeNumbers.computeIfAbsent(home, _ -> otherHomeNumbers.size() + 1);
        String description = Placeholders.OTHER_HOME + Placeholders.INDEX_SEPARATOR + number;
        return "~" + Placeholders.format(description + " in the plan's paths");
    }

    public static String toDisplayText(String storedText) {
        return storedText.replace(Placeholders.OWN_HOME, "~");
    }
}
