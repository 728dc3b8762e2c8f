package depthsweep.common;

/** Receives status messages and warnings. They go to standard error, never into the result. */
@FunctionalInterface
public interface MessageSink {
    void print(String message);
}
