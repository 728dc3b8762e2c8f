package depthsweep.launch;

import static java.nio.charset.StandardCharsets.UTF_8;

import depthsweep.common.NumberFormats;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.io.Reader;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;

/** Reads a server's output on a dedicated thread, and passes each line through a listener into a file. */
final class LogReader {
    private static final int MAX_LINE_LENGTH = 16 * NumberFormats.K;
    /** Well below the smallest pipe buffer (Windows), so that throttling never blocks a verbose server for long. */
    private static final int THROTTLE_THRESHOLD_CHARS = NumberFormats.K;

    private static final Duration THROTTLE_INTERVAL = Duration.ofMillis(50);
    private static final Duration FLUSH_DELAY = Duration.ofMillis(10);
    private static final Duration JOIN_TIMEOUT = Duration.ofSeconds(1);
    private static final Pattern ANSI_ESCAPE = Pattern.compile("\\e\\[[\\d;]*[A-Za-z]");

    private final OutputStream file;
    private final UnaryOperator<String> listener;
    private final Thread thread;
    private final StringBuilder line = new StringBuilder();
    private final StringBuilder pendingOutput = new StringBuilder();
    private volatile boolean throttled;
    private volatile long lastOutputNanos = System.nanoTime();

    /** Starts reading. {@code listener} receives each line and returns its redacted form. */
    LogReader(InputStream output, OutputStream file, UnaryOperator<String> listener) {
        this.file = file;
        this.listener = listener;
        thread = Thread.ofPlatform().daemon().name("server-log").start(() -> drain(output));
    }

    /** Lets lines accumulate in the pipe, since waking for each line would compete with the measured server. */
    void enableThrottling() {
        throttled = true;
    }

    /** Processes the lines that accumulated during a throttle interval. */
    void readPendingLines() {
        if (throttled && getIdleTime().compareTo(THROTTLE_INTERVAL.multipliedBy(2)) < 0) {
            LockSupport.unpark(thread);
            LockSupport.parkNanos(FLUSH_DELAY.toNanos());
        }
    }

    Duration getIdleTime() {
        return Duration.ofNanos(System.nanoTime() - lastOutputNanos);
    }

    /** Waits for the last lines of an exited server. A surviving child can keep the pipe open, hence the timeout. */
    void awaitEnd() {
        throttled = false;
        LockSupport.unpark(thread);
        boolean interrupted = Thread.interrupted();
        try {
            thread.join(JOIN_TIMEOUT);
        } catch (InterruptedException _) {
            interrupted = true;
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private void drain(InputStream output) {
        char[] buffer = new char[64 * NumberFormats.K];
        try (file;
                Reader reader = new InputStreamReader(output, UTF_8)) {
            for (int count = reader.read(buffer); count >= 0; count = reader.read(buffer)) {
                lastOutputNanos = System.nanoTime();
                for (int i = 0; i < count; i++) {
                    appendChar(buffer[i]);
                }
                writePendingOutput();
                if (throttled && count < THROTTLE_THRESHOLD_CHARS) {
                    LockSupport.parkNanos(THROTTLE_INTERVAL.toNanos());
                }
            }
            endLine();
            writePendingOutput();
        } catch (IOException _) {
            // The server closed the pipe; the owner of the process reports the exit.
        }
    }

    private void appendChar(char character) {
        if (character == '\n' || character == '\r') {
            endLine();
        } else if (line.length() < MAX_LINE_LENGTH) {
            line.append(character);
        }
    }

    private void endLine() {
        if (line.length() == MAX_LINE_LENGTH) {
            // The truncation may have split a key, whose first part the redactor would not recognize.
            line.setLength(line.lastIndexOf(" ") + 1);
            line.append("...");
        }
        if (!line.isEmpty()) {
            String plainLine = ANSI_ESCAPE.matcher(line).replaceAll("");
            pendingOutput.append(listener.apply(plainLine)).append('\n');
            line.setLength(0);
        }
    }

    private void writePendingOutput() {
        try {
            file.write(pendingOutput.toString().getBytes(UTF_8));
        } catch (IOException _) {
            // A full disk loses the log. The pipe must still be drained, or the server would block.
        }
        pendingOutput.setLength(0);
    }
}
