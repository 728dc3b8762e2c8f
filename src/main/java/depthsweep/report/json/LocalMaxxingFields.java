package depthsweep.report.json;

import static depthsweep.report.SweepVariant.getModelName;
import static java.util.Objects.requireNonNullElse;

import depthsweep.common.NumberFormats;
import depthsweep.metrics.VariantResult;
import depthsweep.report.ReportOptions;
import depthsweep.samplelog.entry.HostInfo;
import depthsweep.samplelog.entry.SessionInfo;
import depthsweep.server.dialect.Dialects;
import depthsweep.server.dialect.ServerDialect;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The fields of a LocalMaxxing record that describe a variant's setup. Options override values from the sweep. */
final class LocalMaxxingFields {
    private static final Pattern HF_ID =
            Pattern.compile("(?:(?:hf|huggingface)\\.co/)?(\\w[\\w.-]*/[\\w.-]+?)(?<!\\.gguf)(?::[\\w.-]+)?");
    private static final Pattern QUANTIZATION = Pattern.compile(
            "(?i)(?<![a-z0-9])(?:[IT]?Q\\d(?:_[a-z0-9]{1,3})+|B?F16|F32|FP16|FP8|(?:MX|NV)FP4|AWQ|GPTQ|[2-8]bit)(?![a-z0-9])");
    private static final Map<String, List<String>> REQUIRED_FIELDS_BY_CLASS = Map.of(
            "DISCRETE_GPU", List.of("gpuName", "gpuCount", "vramGb"),
            "UNIFIED", List.of("chipVendor", "chipFamily", "unifiedMemoryGb"),
            "CPU_ONLY", List.of());

    private LocalMaxxingFields() {}

    /** Adds each required field that is unknown, with its flag, to {@code missingFields}. */
    static Map<String, @Nullable Object> collectRequired(
            VariantResult result, SessionInfo session, ReportOptions options, Set<String> missingFields) {
        Map<String, @Nullable Object> fields = new LinkedHashMap<>();
        List<String> names = List.of(getModelName(result), session.server().model());
        ServerDialect dialect = Dialects.get(session.server().dialect());
        var hfId = Optional.ofNullable(options.hfId()).or(() -> inferHfId(names, dialect));
        var quantization = Optional.ofNullable(options.quantization()).or(() -> inferQuantization(names));
        var engine = Optional.ofNullable(options.engine()).or(dialect::getLeaderboardEngine);
        hfId.ifPresentOrElse(id -> fields.put("hfId", id), () -> missingFields.add("hfId (--hf-id ORG/MODEL)"));
        quantization.ifPresentOrElse(
                type -> fields.put("quantization", type),
                () -> missingFields.add("quantization (--quantization NAME)"));
        engine.ifPresentOrElse(
                name -> fields.put("engineName", name), () -> missingFields.add("engineName (--engine NAME)"));
        HostInfo host = options.hardware().containsKey("hwClass") ? null : session.host();
        Map<String, @Nullable Object> hardware = host == null ? new LinkedHashMap<>() : describeHardware(host);
        hardware.putAll(options.hardware());
        List<String> requiredFields = REQUIRED_FIELDS_BY_CLASS.get(String.valueOf(hardware.get("hwClass")));
        if (requiredFields == null) {
            missingFields.add(
                    "hardware (--hardware hwClass=DISCRETE_GPU,gpuName=NAME,gpuCount=N,vramGb=N; or hwClass=UNIFIED or CPU_ONLY)");
        } else if (!hardware.containsKey("gpus")) {
            requiredFields.stream()
                    .filter(field -> !hardware.containsKey(field))
                    .forEach(field -> missingFields.add(field + " (--hardware " + field + "=VALUE)"));
        }
        fields.put("hardware", hardware);
        return fields;
    }

    private static Optional<String> inferHfId(List<String> names, ServerDialect dialect) {
        // Names in a server's own model registry look like Hugging Face ids.
        return names.stream()
                .filter(name -> !dialect.hasModelRegistry() || name.contains(".co/"))
                .map(HF_ID::matcher)
                .filter(Matcher::matches)
                .map(id -> id.group(1))
                .findFirst();
    }

    private static Optional<String> inferQuantization(List<String> names) {
        return names.stream()
                .flatMap(name -> QUANTIZATION.matcher(name).results())
                .map(type -> type.group())
                .findFirst();
    }

    private static Map<String, @Nullable Object> describeHardware(HostInfo host) {
        Map<String, @Nullable Object> fields = new LinkedHashMap<>();
        String cpu = requireNonNullElse(host.cpu(), "");
        List<HostInfo.Gpu> gpus = host.gpus();
        if (cpu.startsWith("Apple ")) {
            fields.put("hwClass", "UNIFIED");
            fields.put("chipVendor", "Apple");
            fields.put("chipFamily", cpu.substring("Apple ".length()));
            fields.put("unifiedMemoryGb", toGb(host.ramMib()));
        } else if (gpus.isEmpty()) {
            fields.put("hwClass", "CPU_ONLY");
        } else {
            fields.put("hwClass", "DISCRETE_GPU");
            // Mixed GPU models must be given with --hardware.
            if (gpus.stream().map(HostInfo.Gpu::name).distinct().count() == 1) {
                Double vramMib = gpus.getFirst().vramMib();
                fields.put("gpuName", gpus.getFirst().name());
                fields.put("gpuCount", gpus.size());
                fields.put("vramGb", vramMib == null ? null : toGb(vramMib * gpus.size()));
            }
        }
        fields.put("cpu", host.cpu());
        fields.put("ramGb", toGb(host.ramMib()));
        fields.put("os", host.os());
        return removeNulls(fields);
    }

    /** LocalMaxxing records omit unknown fields. */
    static Map<String, @Nullable Object> removeNulls(Map<String, @Nullable Object> fields) {
        fields.values().removeIf(Objects::isNull);
        return fields;
    }

    private static @Nullable Long toGb(@Nullable Number mib) {
        return mib == null ? null : Math.round(mib.doubleValue() / NumberFormats.K);
    }
}
