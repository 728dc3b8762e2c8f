package depthsweep.engine.identity;

import depthsweep.common.UserException;

/** The server is not the one that produced the stored samples. */
public final class ServerMismatchException extends UserException {
    /** A sentence without the final period. */
    final String difference;

    ServerMismatchException(String difference) {
        super(difference
                + ". New samples cannot be mixed with the stored ones. Restore the setup, or start a new sweep.");
        this.difference = difference;
    }
}
