package depthsweep.samplelog;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads lines as bytes for the JSON parser, which avoids decoding and re-encoding them. */
final class ByteLineReader {
    private final InputStream input;
    private final byte[] buffer = new byte[1 << 16];
    private final ByteArrayOutputStream line = new ByteArrayOutputStream();
    private int position;
    private int limit;

    ByteLineReader(InputStream input) {
        this.input = input;
    }

    /** The next line without its line feed; null at the end of the stream. */
    byte @Nullable [] readLine() throws IOException {
        line.reset();
        while (limit >= 0) {
            int end = position;
            while (end < limit && buffer[end] != '\n') {
                end++;
            }
            line.write(buffer, position, end - position);
            if (end < limit) {
                position = end + 1;
                return line.toByteArray();
            }
            position = 0;
            limit = input.read(buffer);
        }
        return line.size() == 0 ? null : line.toByteArray();
    }

    /** Returns fewer than {@code maxCount} lines only at the end of the stream. */
    List<byte[]> readLines(int maxCount) throws IOException {
        List<byte[]> lines = new ArrayList<>();
        for (byte[] nextLine; lines.size() < maxCount && (nextLine = readLine()) != null; ) {
            lines.add(nextLine);
        }
        return lines;
    }
}
