package depthsweep.prompt;

import java.util.concurrent.ThreadLocalRandom;

/** Random prompt prefixes that prevent a cache hit. A fixed number of digits gives a stable token count. */
public final class Nonces {
    private Nonces() {}

    public static String generateNonce() {
        return new StringBuilder(Long.toString(ThreadLocalRandom.current().nextLong(100_000_000, 1_000_000_000)))
                        .reverse()
                + ".";
    }
}
