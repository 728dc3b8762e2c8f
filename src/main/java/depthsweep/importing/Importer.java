package depthsweep.importing;

import static java.nio.charset.StandardCharsets.UTF_8;

import depthsweep.common.MessageSink;
import depthsweep.common.TextFileReader;
import depthsweep.common.UserException;
import depthsweep.importing.format.InputFormat;
import depthsweep.importing.format.SeriesDraft;
import depthsweep.importing.format.ServerLogReader;
import depthsweep.importing.table.ImportDiagnostics;
import depthsweep.importing.table.InputTable;
import depthsweep.importing.table.MarkdownParser;
import depthsweep.importing.table.TableFinder;
import depthsweep.samplelog.SampleLog;
import depthsweep.series.Series;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.UnaryOperator;
import org.apache.commons.io.FilenameUtils;

/** Reads other tools' result files, and depthsweep's outputs, into series. The format is detected from the content. */
public final class Importer {
    static final int MAX_MIB = 64;
    static final int MAX_LINES = 1_000_000;

    private static final byte[] SAMPLE_LOG_PREFIX = "{\"type\":\"sweep\"".getBytes(UTF_8);

    private Importer() {}

    /** A sweep variant without measurements becomes a series without points. */
    public static List<Series> read(Path file, MessageSink notices) {
        try (var in = new BufferedInputStream(Files.newInputStream(file))) {
            return isSampleLog(in) && Files.isRegularFile(file)
                    ? SampleLog.read(file, notices).listAllSeries()
                    : parse(in, String.valueOf(file.getFileName()), notices);
        } catch (IOException e) {
            throw UserException.ofFile("read", file, e, "Specify a result file or a sweep directory.");
        }
    }

    /** Reads {@code in} to its end and leaves it open. {@code name} is used in messages and series names. */
    public static List<Series> read(InputStream in, String name, MessageSink notices) {
        try {
            return parse(new BufferedInputStream(in), name, notices);
        } catch (IOException e) {
            throw new UserException("Cannot read " + name + ": " + e.getMessage() + ". Save it to a file first.", e);
        }
    }

    private static boolean isSampleLog(BufferedInputStream in) throws IOException {
        in.mark(SAMPLE_LOG_PREFIX.length);
        boolean matches = Arrays.equals(in.readNBytes(SAMPLE_LOG_PREFIX.length), SAMPLE_LOG_PREFIX);
        in.reset();
        return matches;
    }

    /** Copies the stream to a temporary file, because a sample log can be read only from a file. */
    private static List<Series> parseSampleLog(InputStream in, String name, MessageSink notices) throws IOException {
        Path copy = Files.createTempFile("depthsweep", ".jsonl");
        UnaryOperator<String> replacePath = message -> message.replace(copy.toString(), name);
        MessageSink renamingSink = message -> notices.print(replacePath.apply(message));
        try {
            Files.write(copy, TextFileReader.readBytes(in, name, MAX_MIB, ImportDiagnostics.LIMIT_HINT));
            return SampleLog.read(copy, renamingSink).listAllSeries();
        } catch (UserException e) {
            throw new UserException(replacePath.apply(String.valueOf(e.getMessage())), e);
        } finally {
            Files.delete(copy);
        }
    }

    private static List<Series> parse(BufferedInputStream in, String name, MessageSink notices) throws IOException {
        if (isSampleLog(in)) {
            return parseSampleLog(in, name, notices);
        }
        var diagnostics = new ImportDiagnostics(name, notices);
        List<String> lines = TextFileReader.readLeniently(in, name, MAX_MIB, ImportDiagnostics.LIMIT_HINT)
                .lines()
                .limit(MAX_LINES + 1L)
                .map(MarkdownParser::stripQuoting)
                .toList();
        diagnostics.checkLimit(lines.size(), MAX_LINES, "lines");
        List<InputTable> tables = TableFinder.findTables(lines, diagnostics, InputFormat::isKnownHeader);
        List<SeriesDraft> drafts = new ArrayList<>();
        tables.forEach(table -> drafts.addAll(InputFormat.read(table)));
        drafts.addAll(ServerLogReader.read(lines, diagnostics));
        diagnostics.finish();
        List<SeriesDraft> merged = SeriesMerger.merge(drafts, diagnostics);
        if (merged.isEmpty()) {
            throw new UserException("Found no speeds by depth or prompt size in %s: %s. Supported inputs: %s"
                    .formatted(name, explainNoResults(lines, tables, diagnostics), InputFormat.DESCRIPTION));
        }
        return SeriesNamer.assignNames(merged, FilenameUtils.removeExtension(name));
    }

    private static String explainNoResults(List<String> lines, List<InputTable> tables, ImportDiagnostics diagnostics) {
        if (lines.stream().allMatch(String::isBlank)) {
            return "it is empty";
        }
        if (diagnostics.hasSkippedLines()) {
            return "every row with values was skipped, for the reasons above";
        }
        if (tables.isEmpty()) {
            return "it has no request timings and no header of a known format";
        }
        InputTable first = tables.getFirst();
        return "the table at line " + first.line + (first.rows.isEmpty() ? " has no rows" : " has an unknown format");
    }
}
