package depthsweep.importing.format;

import depthsweep.importing.table.InputTable;
import depthsweep.importing.table.InputTable.Syntax;
import depthsweep.importing.table.TableColumns;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Recognizes the supported table formats by their columns. */
public final class InputFormat {
    public static final String DESCRIPTION = """
            a depthsweep sweep, report or CSV; llama-benchy markdown, JSON or CSV; llama-bench markdown, JSON, JSONL \
            or CSV; a llama-sweep-bench or llama-batched-bench table; a per-request CSV; LocalMaxxing records; or a \
            llama-server log with request timings.""";

    private InputFormat() {}

    public static boolean isKnownHeader(TableColumns columns) {
        return findReader(columns) != null;
    }

    public static List<SeriesDraft> read(InputTable table) {
        var reader = findReader(table.columns);
        // A markdown table of no known format may still have test rows, under an edited header.
        reader = reader == null && table.syntax == Syntax.MARKDOWN ? TestRowTableReader::read : reader;
        return reader == null ? List.of() : reader.apply(table);
    }

    /** The cases are in order of precedence, since a header may match several. */
    private static @Nullable Function<InputTable, List<SeriesDraft>> findReader(TableColumns columns) {
        if (columns.has("avgts") && columns.has("nprompt", "ngen")) {
            return LlamaBenchReader::read;
        } else if (columns.has("contextsize") && columns.has("ppthroughput", "tgthroughput")) {
            return LlamaBenchyReader::readJson;
        } else if (columns.has("testname") && columns.has("tsmean")) {
            return LlamaBenchyReader::readCsv;
        } else if (SweepBenchReader.canRead(columns)) {
            return SweepBenchReader::read;
        } else if (Stream.of("series", "metric", "depth", "mean").allMatch(columns::has)) {
            return ComparisonCsvReader::read;
        } else if (columns.has("prompttokens") && columns.has("decodetps", "prefilltps")) {
            return RequestCsvReader::read;
        } else if (columns.has("toksout") || (columns.has("output") && columns.has("prefilltokens"))) {
            return LocalMaxxingReader::read;
        } else if (ComparisonTableReader.canRead(columns)) {
            return ComparisonTableReader::read;
        } else if (columns.has("test") && columns.hasName(TestRowTableReader.SPEED_UNIT)) {
            return TestRowTableReader::read;
        }
        return SummaryTableReader.canRead(columns) ? SummaryTableReader::read : null;
    }
}
