package depthsweep.plan.parse;

import depthsweep.common.TextFileReader;
import depthsweep.common.UserException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.dataformat.yaml.YAMLFactory;
import tools.jackson.dataformat.yaml.YAMLParser;

/** A YAML node and its location. A scalar keeps its source text, since 1.10 and 1.1 are different arguments. */
sealed interface YamlNode {
    int MAX_FILE_MIB = 1;
    int MAX_NESTING_DEPTH = 16;

    record Location(Path file, int line) {
        static Location of(Path file, YAMLParser parser) {
            return new Location(file, parser.currentTokenLocation().getLineNr());
        }

        UserException createError(String problem) {
            return new UserException(this + ": " + problem);
        }

        @Override
        public String toString() {
            return file + " line " + line;
        }
    }

    /** {@code value} has its JSON type, and is null if the scalar is empty. */
    record Scalar(Location location, String text, @Nullable Object value) implements YamlNode {}

    record Sequence(Location location, List<YamlNode> items) implements YamlNode {}

    record Mapping(Location location, Map<String, YamlNode> entries) implements YamlNode {}

    Location location();

    default void require(boolean condition, String problem) {
        if (!condition) {
            throw location().createError(problem);
        }
    }

    default Map<String, YamlNode> requireMapping(String name) {
        require(this instanceof Mapping, name + " must be a mapping of 'key: value' lines.");
        return ((Mapping) this).entries();
    }

    default String requireText(String name) {
        require(this instanceof Scalar, name + " takes a single value here. To measure several, use matrix.");
        require(((Scalar) this).value() != null, name + " has no value. Set one, or remove the key.");
        return ((Scalar) this).text();
    }

    default @Nullable Object toPlainObject() {
        return switch (this) {
            case Scalar scalar -> scalar.value();
            case Sequence(var _, var items) ->
                items.stream().<@Nullable Object>map(YamlNode::toPlainObject).toList();
            case Mapping mapping -> {
                Map<String, @Nullable Object> map = new LinkedHashMap<>();
                mapping.entries().forEach((key, value) -> map.put(key, value.toPlainObject()));
                yield map;
            }
        };
    }

    static YamlNode read(Path file) {
        String text = TextFileReader.read(file, MAX_FILE_MIB, "Specify a YAML plan, such as those in sweeps/.");
        try (var parser = (YAMLParser) new YAMLFactory().createParser(ObjectReadContext.empty(), text)) {
            if (parser.nextToken() == null) {
                throw new UserException(file + " is empty. Set command or base-url.");
            }
            YamlNode root = parseNode(parser, Location.of(file, parser), 1);
            while (parser.nextToken() != null) {
                if (parser.currentToken().isStructStart() || !parser.getString().isEmpty()) {
                    throw Location.of(file, parser).createError("a second document begins. Use one file per plan.");
                }
            }
            return root;
        } catch (JacksonException e) {
            // The message quotes the source line, which may contain a secret. Its last line number locates the error.
            String message = String.valueOf(e.getOriginalMessage());
            Matcher lastLine = Pattern.compile("(?s)^.*, line (\\d+), column").matcher(message);
            int defaultLine = e.getLocation() == null ? 1 : e.getLocation().getLineNr();
            var location = new Location(file, lastLine.find() ? Integer.parseInt(lastLine.group(1)) : defaultLine);
            String problem = message.lines()
                    .filter(part -> !part.isBlank() && !part.startsWith(" "))
                    .collect(Collectors.joining(", "));
            throw location.createError(
                    "not valid YAML (" + problem + "). Indent with spaces, and quote values that contain : # { or *.");
        }
    }

    private static YamlNode parseNode(YAMLParser parser, Location location, int nestingDepth) {
        if (nestingDepth > MAX_NESTING_DEPTH) {
            throw location.createError("the nesting depth exceeds the limit of " + MAX_NESTING_DEPTH + ".");
        }
        if (parser.isCurrentAlias()) {
            throw location.createError("aliases are not supported. Put shared values at the top level, or in vars.");
        }
        return switch (parser.currentToken()) {
            case START_ARRAY -> {
                List<YamlNode> items = new ArrayList<>();
                while (parser.nextToken() != JsonToken.END_ARRAY) {
                    items.add(parseNode(parser, Location.of(location.file(), parser), nestingDepth + 1));
                }
                yield new Sequence(location, items);
            }
            case START_OBJECT -> {
                Map<String, YamlNode> entries = new LinkedHashMap<>();
                while (parser.nextToken() != JsonToken.END_OBJECT) {
                    String key = parser.currentName();
                    Location keyLocation = Location.of(location.file(), parser);
                    parser.nextToken();
                    if (entries.put(key, parseNode(parser, keyLocation, nestingDepth + 1)) != null) {
                        throw keyLocation.createError(OptionValue.quote(key) + " is given twice. Remove one.");
                    }
                }
                yield new Mapping(location, entries);
            }
            case VALUE_NULL -> new Scalar(location, parser.getString(), null);
            case VALUE_TRUE, VALUE_FALSE -> new Scalar(location, parser.getString(), parser.getBooleanValue());
            case VALUE_NUMBER_INT, VALUE_NUMBER_FLOAT ->
                new Scalar(location, parser.getString(), parser.getNumberValue());
            case null, default -> new Scalar(location, parser.getString(), parser.getString());
        };
    }
}
