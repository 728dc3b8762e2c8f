package depthsweep.demo;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.apache.commons.lang3.ArrayUtils;

/** Collects metadata and 32-bit float tensors, and writes them as a GGUF file of version 3. */
final class GgufWriter {
    private static final int VERSION = 3;
    private static final int ALIGNMENT = 32;
    private static final int TENSOR_F32 = 0;
    private static final int PREAMBLE_BYTES = 24;

    /** Enough for the index of a model with 1,000 layers. */
    private static final int MAX_SECTION_BYTES = 1 << 20;

    private static final int UINT32 = 4;
    private static final int INT32 = 5;
    private static final int FLOAT32 = 6;
    private static final int BOOL = 7;
    private static final int STRING = 8;
    private static final int ARRAY = 9;

    private final ByteBuffer metadata = wrapLittleEndian(new byte[MAX_SECTION_BYTES]);
    private final ByteBuffer tensorIndex = wrapLittleEndian(new byte[MAX_SECTION_BYTES]);
    private final ByteArrayOutputStream tensorData = new ByteArrayOutputStream();
    private int keyCount;
    private int tensorCount;

    void put(String key, int value) {
        startEntry(key, UINT32).putInt(value);
    }

    void put(String key, float value) {
        startEntry(key, FLOAT32).putFloat(value);
    }

    void put(String key, boolean value) {
        startEntry(key, BOOL).put((byte) (value ? 1 : 0));
    }

    void put(String key, String value) {
        putString(startEntry(key, STRING), value);
    }

    void putInts(String key, List<Integer> values) {
        values.forEach(startArray(key, INT32, values.size())::putInt);
    }

    void putFloats(String key, List<Float> values) {
        values.forEach(startArray(key, FLOAT32, values.size())::putFloat);
    }

    void putStrings(String key, List<String> values) {
        startArray(key, STRING, values.size());
        values.forEach(value -> putString(metadata, value));
    }

    /** {@code shape} starts with the contiguous axis. */
    void addTensor(String name, float[] values, int... shape) {
        tensorCount++;
        putString(tensorIndex, name).putInt(shape.length);
        Arrays.stream(shape).forEach(tensorIndex::putLong);
        tensorIndex.putInt(TENSOR_F32).putLong(tensorData.size());
        byte[] bytes = new byte[alignSize(values.length * Float.BYTES)];
        wrapLittleEndian(bytes).asFloatBuffer().put(values);
        tensorData.writeBytes(bytes);
    }

    void write(Path file) throws IOException {
        byte[] header = new byte[alignSize(PREAMBLE_BYTES + metadata.position() + tensorIndex.position())];
        ByteBuffer buffer = wrapLittleEndian(header).put("GGUF".getBytes(UTF_8)).putInt(VERSION);
        buffer.putLong(tensorCount).putLong(keyCount).put(metadata.flip()).put(tensorIndex.flip());
        Files.write(file, ArrayUtils.addAll(header, tensorData.toByteArray()));
    }

    private ByteBuffer startEntry(String key, int type) {
        keyCount++;
        return putString(metadata, key).putInt(type);
    }

    private ByteBuffer startArray(String key, int elementType, int length) {
        return startEntry(key, ARRAY).putInt(elementType).putLong(length);
    }

    private static ByteBuffer putString(ByteBuffer buffer, String value) {
        byte[] bytes = value.getBytes(UTF_8);
        return buffer.putLong(bytes.length).put(bytes);
    }

    private static ByteBuffer wrapLittleEndian(byte[] bytes) {
        return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    }

    private static int alignSize(int size) {
        return Math.ceilDiv(size, ALIGNMENT) * ALIGNMENT;
    }
}
