package depthsweep.importing.format;

import depthsweep.common.FileNames;
import depthsweep.importing.table.InputRow;
import depthsweep.importing.table.NumberParser;
import depthsweep.importing.table.TableColumns;
import depthsweep.plan.KvTypes;
import depthsweep.series.RunConditions;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.commons.lang3.ObjectUtils;
import org.jspecify.annotations.Nullable;

/** Reads the settings of a run from a row. */
final class RowSettingsReader {
    private static final String DECIMAL = "\\d{1,9}(?:\\.\\d{1,9})?";
    private static final String TEMPERATURE = "temperature (\\d+(?:\\.\\d+)?(?:E-\\d+)?)(?:, seed.*)?";

    private final List<Integer> settingColumns;
    private final Map<List<String>, Map<String, String>> settingsCache = new HashMap<>();

    /** The model and the KV types are always settings, even if not in {@code settingColumns}. */
    RowSettingsReader(List<Integer> settingColumns) {
        this.settingColumns = settingColumns;
    }

    /** Returns the settings by column name, in the order used for series names: model, KV types, then the others. */
    Map<String, String> read(InputRow row) {
        List<String> cells = new ArrayList<>(List.of(getModel(row), getKvTypes(row)));
        settingColumns.forEach(column -> cells.add(row.getText(column)));
        return settingsCache.computeIfAbsent(cells, _ -> parseSettings(row));
    }

    private static String getModel(InputRow row) {
        return row.getText("model", "modeltype", "hfid");
    }

    private Map<String, String> parseSettings(InputRow row) {
        TableColumns columns = row.table().columns;
        Map<String, String> settings = new LinkedHashMap<>();
        settings.put("model", FileNames.stripDirectories(getModel(row)));
        settings.put("kv", getKvTypes(row));
        for (int column : settingColumns) {
            String name = switch (columns.getKey(column)) {
                case "model", "modeltype", "hfid", "typek", "typev" -> null;
                case "modelfilename" -> "file";
                case "backends" -> "backend";
                case "buildcommit" -> "build";
                case "gpuinfo" -> "gpu";
                case "cpuinfo" -> "cpu";
                default -> columns.getName(column).toLowerCase(Locale.ROOT);
            };
            if (name != null) {
                String value = FileNames.stripDirectories(row.getText(column));
                settings.put(name, name.equals("file") ? getFileName(value) : value);
            }
        }
        settings.values().removeIf(String::isEmpty);
        return settings;
    }

    /** {@code metadata} is the table's footer. */
    static RunConditions parseConditions(Map<String, String> settings, Map<String, String> metadata) {
        String commit = metadata.getOrDefault("build", settings.get("build"));
        String hardware = ObjectUtils.firstNonNull(
                metadata.get("hardware"), settings.get("hardware"), settings.get("gpu"), settings.get("cpu"));
        String kv = settings.getOrDefault("kv", metadata.get("kv"));
        String context = metadata.getOrDefault("context", "");
        Double driftPercent = parseDecimal(metadata.get("drift"), "(" + DECIMAL + ")%");
        return new RunConditions.Builder()
                .withModel(settings.getOrDefault("file", settings.get("model")))
                .withHardware(hardware)
                .withBuild(commit == null ? metadata.get("server") : "llama.cpp " + commit)
                .withKvType("unknown".equals(kv) ? null : kv)
                .withKvMib(parseDecimal(metadata.get("kv size"), "(" + DECIMAL + ") MiB"))
                .withContext(context.matches("\\d{1,8}|\\d{1,5}K") ? NumberParser.parseCount(context) : null)
                .withTemperature(parseDecimal(metadata.get("sampling"), TEMPERATURE))
                .withDrift(driftPercent == null ? null : driftPercent / 100)
                .build();
    }

    private static @Nullable Double parseDecimal(@Nullable String text, String regex) {
        return text != null && text.matches(regex) ? Double.valueOf(text.replaceFirst(regex, "$1")) : null;
    }

    /** Also strips the directory of a relative path, which elsewhere could be a name such as {@code org/model}. */
    static String getFileName(String path) {
        return path.substring(Math.max(path.lastIndexOf('/'), path.lastIndexOf('\\')) + 1);
    }

    /** llama-bench omits a KV type that has its default value. */
    private static String getKvTypes(InputRow row) {
        return row.table().columns.has("typek", "typev")
                ? new KvTypes(row.getTextOr("f16", "typek"), row.getTextOr("f16", "typev")).toString()
                : "";
    }
}
