package depthsweep.common;

import java.nio.file.Path;
import java.util.Map;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.SystemUtils;

/** depthsweep's directory in the user's cache directory. */
public final class CacheDirectory {
    private CacheDirectory() {}

    public static Path resolve(Map<String, String> environment) {
        String configured =
                StringUtils.firstNonEmpty(environment.get("XDG_CACHE_HOME"), environment.get("LOCALAPPDATA"));
        String defaultName = SystemUtils.IS_OS_MAC ? "Library/Caches" : ".cache";
        Path userCache = configured == null ? Path.of(HomeDirectory.PATH, defaultName) : Path.of(configured);
        return userCache.resolve("depthsweep").toAbsolutePath();
    }
}
