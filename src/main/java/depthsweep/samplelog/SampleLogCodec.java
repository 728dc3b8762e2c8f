package depthsweep.samplelog;

import static depthsweep.samplelog.FormatMigrations.migrate;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonAutoDetect.Visibility;
import com.fasterxml.jackson.annotation.JsonInclude;
import depthsweep.common.MessageSink;
import depthsweep.common.UserException;
import depthsweep.metrics.SweepResult;
import depthsweep.plan.Plan;
import depthsweep.redact.LegacyRedactor;
import depthsweep.samplelog.entry.FormatUpgrade;
import depthsweep.samplelog.entry.Sample;
import depthsweep.samplelog.entry.SampleLogEntry;
import depthsweep.samplelog.entry.SweepHeader;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IntSummaryStatistics;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.databind.ObjectReader;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.ValueSerializer;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.module.SimpleModule;
import tools.jackson.databind.node.ObjectNode;

/** Converts entries to and from JSON lines. */
final class SampleLogCodec {
    /** Bounds the memory that parsing one line takes. A line with more JSON tokens counts as damaged. */
    private static final int MAX_LINE_TOKENS = 4_000_000;

    private static final StreamReadConstraints LIMITS =
            StreamReadConstraints.builder().maxTokenCount(MAX_LINE_TOKENS).build();
    private static final JsonFactory FACTORY =
            JsonFactory.builder().streamReadConstraints(LIMITS).build();
    private static final JsonMapper MAPPER = JsonMapper.builder(FACTORY)
            .annotationIntrospector(new RequiredComponentIntrospector())
            // Otherwise any public getX or isX method of a stored record would become a field.
            .changeDefaultVisibility(visibility ->
                    visibility.withGetterVisibility(Visibility.NONE).withIsGetterVisibility(Visibility.NONE))
            .changeDefaultPropertyInclusion(inclusion -> inclusion.withValueInclusion(JsonInclude.Include.NON_NULL))
            .build();

    private static final ObjectReader READER = MAPPER.readerFor(SampleLogEntry.class);

    /** Parsing dominates the report time of a long sweep, so each batch of lines is parsed in parallel. */
    private static final int LINES_PER_BATCH = 1024;

    /** A sample log's sweep, and the format of its last line. */
    record Contents(SweepResult sweep, int lastFormat) {}

    private SampleLogCodec() {}

    /** Applies {@code redactor} in the serializer, so that no string field can bypass it. */
    static JsonMapper createWriter(UnaryOperator<String> redactor) {
        var redactingModule = new SimpleModule().addSerializer(String.class, new ValueSerializer<>() {
            @Override
            public void serialize(String text, JsonGenerator json, SerializationContext context) {
                json.writeString(redactor.apply(text));
            }
        });
        return MAPPER.rebuild().addModule(redactingModule).build();
    }

    /** Reads {@code input} to its end without closing it. Damaged lines are skipped and reported. */
    static Contents read(InputStream input, Path file, MessageSink messages) throws IOException {
        var lineReader = new ByteLineReader(input);
        byte[] headerLine = requireNonNullElse(lineReader.readLine(), new byte[0]);
        SweepHeader header = parseHeader(headerLine, file);
        int format = header.format();
        List<SampleLogEntry> entries = new ArrayList<>();
        var damagedLines = new IntSummaryStatistics();
        Map<String, Integer> launches = new HashMap<>();
        int lineNumber = 1;
        List<byte[]> batch = lineReader.readLines(LINES_PER_BATCH);
        for (; !batch.isEmpty(); batch = lineReader.readLines(LINES_PER_BATCH)) {
            int batchFormat = format;
            List<@Nullable SampleLogEntry> parsed = batch.parallelStream()
                    .<@Nullable SampleLogEntry>map(line -> parseEntry(line, batchFormat))
                    .toList();
            for (int i = 0; i < batch.size(); i++) {
                lineNumber++;
                SampleLogEntry entry = format == batchFormat ? parsed.get(i) : parseEntry(batch.get(i), format);
                if (entry instanceof FormatUpgrade upgrade) {
                    format = Math.max(format, requireReadable(upgrade.format(), file));
                } else if (entry != null) {
                    entries.add(format < 3 ? FormatMigrations.deriveLaunch(entry, launches) : entry);
                } else if (!new String(batch.get(i), UTF_8).isBlank()) {
                    damagedLines.accept(lineNumber);
                }
            }
        }
        if (damagedLines.getCount() > 0) {
            long otherCount = damagedLines.getCount() - 1;
            messages.print(file + ": skipped truncated or damaged line " + damagedLines.getMin()
                    + (otherCount > 0 ? " and " + otherCount + " more." : "."));
        }
        Plan plan = header.format() == 1 ? redactFormat1(header.plan(), entries) : header.plan();
        return new Contents(new SweepResult(header, new String(headerLine, UTF_8), plan, entries), format);
    }

    /** Redacts {@code entries} in place and returns the redacted plan. {@code resume} needs the original header. */
    private static Plan redactFormat1(Plan storedPlan, List<SampleLogEntry> entries) {
        var redactor = new LegacyRedactor(storedPlan);
        JsonMapper mapper = createWriter(redactor::redact);
        // Most entries are samples with no text to redact, and copying them would slow a long report.
        entries.replaceAll(entry -> !redactor.hasSecrets()
                        && entry instanceof Sample sample
                        && sample.validation().detail() == null
                ? entry
                : mapper.readValue(mapper.writeValueAsString(entry), SampleLogEntry.class));
        return mapper.readValue(mapper.writeValueAsString(redactor.getPlan()), Plan.class);
    }

    /** Null if the line is blank or damaged. */
    private static @Nullable SampleLogEntry parseEntry(byte[] line, int format) {
        try {
            if (format == SweepHeader.CURRENT_FORMAT) {
                return READER.readValue(line);
            }
            return MAPPER.readTree(line) instanceof ObjectNode json ? READER.readValue(migrate(json, format)) : null;
        } catch (JacksonException _) {
            return null;
        }
    }

    private static SweepHeader parseHeader(byte[] json, Path file) {
        String problem = file + " does not begin with a sweep header. Specify a directory that depthsweep run wrote.";
        try {
            int format = requireReadable(MAPPER.readTree(json).path("format").asInt(0), file);
            if (format > 0 && parseEntry(json, format) instanceof SweepHeader header) {
                return header;
            }
        } catch (JacksonException e) {
            throw new UserException(problem, e);
        }
        throw new UserException(problem);
    }

    private static int requireReadable(int format, Path file) {
        if (format > SweepHeader.CURRENT_FORMAT) {
            throw new UserException(file + " is in format " + format + ", and this release reads up to "
                    + SweepHeader.CURRENT_FORMAT + ". Update depthsweep.");
        }
        return format;
    }
}
