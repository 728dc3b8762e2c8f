package depthsweep.samplelog;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.annotation.JsonTypeName;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import depthsweep.samplelog.entry.SampleLogEntry;
import depthsweep.samplelog.entry.SweepHeader;
import depthsweep.testing.StoredSweeps;
import java.io.IOException;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * Each format's {@code schema.txt} lists every stored field by its path, with its type or each of its constants. A
 * released format's files never change: a change of schema is a new format, with a migration and files of its own.
 */
class StoredSchemaTest {
    static IntStream listFormats() {
        return IntStream.rangeClosed(1, SweepHeader.CURRENT_FORMAT);
    }

    @Test
    void matchesSchemaOfCurrentFormat() throws IOException, ReflectiveOperationException {
        Set<String> schema = new TreeSet<>();
        describeType(SampleLogEntry.class, "", false, schema);
        Files.write(Path.of("target", "schema.txt"), schema);

        assertThat(schema)
                .as("the schema, as in target/schema.txt")
                .containsExactlyElementsOf(readSchema(SweepHeader.CURRENT_FORMAT));
    }

    @ParameterizedTest
    @MethodSource("listFormats")
    void storesEveryFieldAndConstantInFixtures(int format) throws IOException {
        Set<String> stored = new TreeSet<>();
        for (JsonNode line : readLines(format)) {
            collectPaths(line, "", stored);
        }

        assertThat(readSchema(format).stream().map(line -> line.replaceFirst(":.*", "")))
                .isNotEmpty()
                .isSubsetOf(stored);
    }

    @ParameterizedTest
    @MethodSource("listFormats")
    void readsAndWritesEveryStoredValue(int format) throws IOException {
        JsonMapper writer = SampleLogCodec.createWriter(text -> text);
        int lineFormat = format;
        for (JsonNode line : readLines(format)) {
            // A header or an upgrade line sets the format of the following lines.
            lineFormat = line.path("format").asInt(lineFormat);
            JsonNode migrated = FormatMigrations.migrate(line.asObject(), lineFormat);
            String written = writer.writeValueAsString(writer.treeToValue(migrated, SampleLogEntry.class));

            assertThat(writer.readTree(written)).isEqualTo(migrated);
        }
    }

    private static List<String> readSchema(int format) throws IOException {
        return Files.readAllLines(StoredSweeps.getDirectory(format).resolve("schema.txt"));
    }

    private static List<JsonNode> readLines(int format) throws IOException {
        return StoredSweeps.listSweeps(format).stream()
                .flatMap(sweep -> StoredSweeps.readLines(sweep).stream())
                .<JsonNode>map(line -> line)
                .toList();
    }

    private static void describeType(Type type, String path, boolean isOptional, Set<String> schema)
            throws ReflectiveOperationException {
        String suffix = isOptional ? ", optional" : "";
        if (type instanceof ParameterizedType generic && generic.getRawType() == List.class) {
            schema.add(path + ": list" + suffix);
            describeType(generic.getActualTypeArguments()[0], path + "[]", false, schema);
        } else if (!(type instanceof Class<?> rawClass)) {
            schema.add(path + ": object" + suffix);
        } else if (rawClass.isSealed() && rawClass.isInterface()) {
            for (Class<?> subtype : rawClass.getPermittedSubclasses()) {
                JsonTypeName name = subtype.getAnnotation(JsonTypeName.class);
                describeType(subtype, subtype.isInterface() ? path : path + "<" + name.value() + ">", false, schema);
            }
        } else if (rawClass.isEnum()) {
            for (Object constant : rawClass.getEnumConstants()) {
                String identifier = ((Enum<?>) constant).name();
                JsonProperty name = rawClass.getField(identifier).getAnnotation(JsonProperty.class);
                schema.add(path + "=" + requireName(name, path + "=" + identifier) + ": constant" + suffix);
            }
        } else if (rawClass.isRecord()) {
            schema.add(path + ": object" + suffix);
            for (RecordComponent component : rawClass.getRecordComponents()) {
                if (component.getAccessor().isAnnotationPresent(JsonUnwrapped.class)) {
                    describeType(component.getType(), path, isOptional, schema);
                    continue;
                }
                JsonProperty name = component.getAccessor().getAnnotation(JsonProperty.class);
                describeType(
                        component.getGenericType(),
                        path + "." + requireName(name, path + "." + component.getName()),
                        component.getAnnotatedType().isAnnotationPresent(Nullable.class),
                        schema);
            }
        } else {
            schema.add(path + ": " + rawClass.getSimpleName() + suffix);
        }
    }

    private static String requireName(@Nullable JsonProperty name, String path) {
        return requireNonNull(name, path + " needs an explicit @JsonProperty").value();
    }

    /** Entries and targets include their {@link JsonTypeInfo} name in the path. */
    private static void collectPaths(JsonNode json, String path, Set<String> paths) {
        String typeField = path.isEmpty() ? "type" : path.endsWith(".target") ? "kind" : "";
        String ownPath =
                typeField.isEmpty() ? path : path + "<" + json.path(typeField).asString() + ">";
        paths.add(ownPath);
        if (json.isString()) {
            paths.add(ownPath + "=" + json.asString());
        } else if (json.isArray()) {
            json.forEach(element -> collectPaths(element, ownPath + "[]", paths));
        } else {
            json.forEachEntry((name, value) -> collectPaths(value, ownPath + "." + name, paths));
        }
    }
}
