package depthsweep.engine.workload.fidelity;

/** A request returned no usable response. Only the fidelity metric that needed it is omitted. */
final class ProbeFailedException extends Exception {
    /** The server responded with an HTTP status below 500. */
    final boolean isRejected;

    ProbeFailedException(String reason, boolean isRejected) {
        super(reason);
        this.isRejected = isRejected;
    }
}
