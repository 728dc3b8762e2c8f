package depthsweep.app;

/** The process exit statuses. Scripts depend on the codes. */
public enum ExitStatus {
    OK(0),
    /** At least one depth or variant has no valid rate. The other results are stored and reported. */
    PARTIAL(1),
    NOT_STARTED(2),
    GATE_FAILED(3),
    INTERRUPTED(130);

    public final int code;

    ExitStatus(int code) {
        this.code = code;
    }
}
