package depthsweep.common;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.commons.io.ByteOrderMark;
import org.apache.commons.io.Charsets;
import org.apache.commons.io.input.BOMInputStream;

/**
 * Reads up to {@code maxMib} of text as UTF-8, or as UTF-16 if it starts with that byte order mark. Error messages
 * start with {@code name} and end with {@code hint}.
 */
public final class TextFileReader {
    private TextFileReader() {}

    public static String read(Path file, int maxMib, String hint) {
        try (InputStream in = Files.newInputStream(file)) {
            return read(in, file.toString(), maxMib, hint);
        } catch (IOException e) {
            throw UserException.ofFile("read", file, e, hint);
        }
    }

    public static String read(InputStream in, String name, int maxMib, String hint) throws IOException {
        BOMInputStream bomStream = skipBom(in);
        Charset charset = Charsets.toCharset(bomStream.getBOMCharsetName(), UTF_8);
        ByteBuffer bytes = ByteBuffer.wrap(readBytes(bomStream, name, maxMib, hint));
        try {
            return charset.newDecoder().decode(bytes).toString();
        } catch (CharacterCodingException e) {
            throw new UserException(name + " is not " + charset + " text. Save it as UTF-8.", e);
        }
    }

    /** Replaces malformed bytes with U+FFFD. */
    public static String readLeniently(InputStream in, String name, int maxMib, String hint) throws IOException {
        BOMInputStream bomStream = skipBom(in);
        Charset charset = Charsets.toCharset(bomStream.getBOMCharsetName(), UTF_8);
        return new String(readBytes(bomStream, name, maxMib, hint), charset);
    }

    private static BOMInputStream skipBom(InputStream in) throws IOException {
        return BOMInputStream.builder()
                .setInputStream(in)
                .setByteOrderMarks(ByteOrderMark.UTF_8, ByteOrderMark.UTF_16LE, ByteOrderMark.UTF_16BE)
                .get();
    }

    public static byte[] readBytes(InputStream in, String name, int maxMib, String hint) throws IOException {
        byte[] bytes = in.readNBytes((maxMib << 20) + 1);
        if (bytes.length > maxMib << 20) {
            throw new UserException(name + " is over the limit of " + maxMib + " MiB. " + hint);
        }
        return bytes;
    }
}
