package depthsweep.common;

import java.util.Locale;
import tools.jackson.databind.json.JsonMapper;

/** External names of stored enum constants. They come from {@code @JsonProperty}, so a rename cannot change them. */
public final class StoredNames {
    private StoredNames() {}

    public static String getName(Enum<?> constant) {
        return JsonMapper.shared().convertValue(constant, String.class);
    }

    /** The spelling in flags, CSV and JSON reports. */
    public static String getId(Enum<?> constant) {
        return getName(constant).toLowerCase(Locale.ROOT);
    }
}
