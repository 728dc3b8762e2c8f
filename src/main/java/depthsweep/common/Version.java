package depthsweep.common;

import static java.util.Objects.requireNonNullElse;

/** The version of depthsweep. */
public final class Version {
    /** From the jar's manifest; "dev" when running from a class directory. */
    public static final String CURRENT =
            requireNonNullElse(Version.class.getPackage().getImplementationVersion(), "dev");

    private Version() {}
}
