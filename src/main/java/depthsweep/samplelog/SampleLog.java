package depthsweep.samplelog;

import depthsweep.common.MessageSink;
import depthsweep.common.UserException;
import depthsweep.metrics.SweepResult;
import depthsweep.samplelog.entry.FormatUpgrade;
import depthsweep.samplelog.entry.SampleLogEntry;
import depthsweep.samplelog.entry.SweepHeader;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.RandomAccessFile;
import java.nio.channels.Channels;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import tools.jackson.databind.json.JsonMapper;

/** The append-only file of a sweep's entries, locked by one process at a time. */
public final class SampleLog implements AutoCloseable {
    public static final String FILE_NAME = "samples.jsonl";

    private final Path file;
    /** Not a channel, which an interrupt would close before Ctrl-C is recorded. */
    private final RandomAccessFile data;

    private final JsonMapper writer;

    /** The last line is in an earlier format, so the next write begins with a {@link FormatUpgrade}. */
    private boolean needsUpgrade;

    private SampleLog(Path directory, UnaryOperator<String> redactor) {
        file = directory.resolve(FILE_NAME);
        writer = SampleLogCodec.createWriter(redactor);
        try {
            Files.createDirectories(directory);
            Files.write(file, new byte[0], StandardOpenOption.CREATE, StandardOpenOption.APPEND);
            data = new RandomAccessFile(file.toFile(), "rw");
            if (!tryLock()) {
                data.close();
                throw new UserException("Another depthsweep is writing " + directory + ". Wait, or stop it.");
            }
        } catch (IOException e) {
            throw UserException.ofFile("write", directory, e, "Set another --out.");
        }
    }

    /** Locks a byte beyond any data, since a lock on Windows also blocks readers. */
    private boolean tryLock() throws IOException {
        try {
            return data.getChannel().tryLock(Long.MAX_VALUE - 1, 1, false) != null;
        } catch (OverlappingFileLockException _) {
            return false;
        }
    }

    public static boolean existsIn(Path directory) {
        return directory.resolve(FILE_NAME).toFile().length() > 0;
    }

    public static void requireAbsent(Path directory) {
        if (existsIn(directory)) {
            throw new UserException(directory
                    + " already holds a sweep. Set another --name or --out, or run: depthsweep resume " + directory);
        }
    }

    /** Creates the log of a new sweep. {@code redactor} is applied to every stored string. */
    public static SampleLog create(Path directory, SweepHeader header, UnaryOperator<String> redactor) {
        requireAbsent(directory);
        var log = new SampleLog(directory, redactor);
        log.append(header);
        return log;
    }

    /** Opens an existing log. Call {@link #read(MessageSink)} before appending. */
    public static SampleLog reopen(Path directory, UnaryOperator<String> redactor) {
        var log = new SampleLog(directory, redactor);
        // Appending nothing truncates a partial last line.
        log.append(List.of());
        return log;
    }

    /** Reads the sweep at {@code path}, which is a sample log or its directory. */
    public static SweepResult read(Path path, MessageSink messages) {
        Path file = Files.isRegularFile(path) ? path : path.resolve(FILE_NAME);
        try (InputStream input = Files.newInputStream(file)) {
            return SampleLogCodec.read(input, file, messages).sweep();
        } catch (IOException e) {
            throw UserException.ofFile("read", file, e, "Specify a sweep directory, such as sweeps/NAME.");
        }
    }

    /** Reads through the open file: on POSIX, closing any other handle to it would release the lock. */
    public synchronized SweepResult read(MessageSink messages) {
        try {
            data.seek(0);
            var contents = SampleLogCodec.read(Channels.newInputStream(data.getChannel()), file, messages);
            needsUpgrade = contents.lastFormat() < SweepHeader.CURRENT_FORMAT;
            return contents.sweep();
        } catch (IOException e) {
            throw UserException.ofFile("read", file, e, "Check the disk.");
        }
    }

    public void append(SampleLogEntry entry) {
        append(List.of(entry));
    }

    /** Writes all entries in one unbuffered call, so that killing the process afterwards loses nothing. */
    public synchronized void append(List<? extends SampleLogEntry> entries) {
        var lines = new ByteArrayOutputStream();
        List<SampleLogEntry> pendingEntries =
                new ArrayList<>(needsUpgrade ? List.of(new FormatUpgrade(SweepHeader.CURRENT_FORMAT)) : List.of());
        pendingEntries.addAll(entries);
        for (SampleLogEntry entry : pendingEntries) {
            lines.writeBytes(writer.writeValueAsBytes(entry));
            lines.write('\n');
        }
        try {
            truncatePartialLine();
            data.write(lines.toByteArray());
            needsUpgrade = false;
        } catch (IOException e) {
            throw toWriteException(e);
        }
    }

    /** Leaves the file position at the end of the last complete line. */
    private void truncatePartialLine() throws IOException {
        long end = data.length();
        for (; end > 0; end--) {
            data.seek(end - 1);
            if (data.read() == '\n') {
                break;
            }
        }
        if (end < data.length()) {
            data.setLength(end);
        }
        data.seek(end);
    }

    private WriteException toWriteException(IOException e) {
        String hint = "The stored samples are intact. Free disk space, then run depthsweep resume " + file.getParent();
        return new WriteException(UserException.ofFile("write", file, e, hint));
    }

    /** Aborts the whole sweep, not only one variant, since no further sample could be stored. */
    public static final class WriteException extends UserException {
        private WriteException(UserException cause) {
            super(String.valueOf(cause.getMessage()), cause);
        }
    }

    @Override
    public synchronized void close() {
        try (data) {
            data.getFD().sync();
        } catch (IOException e) {
            throw toWriteException(e);
        }
    }
}
