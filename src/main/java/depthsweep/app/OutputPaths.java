package depthsweep.app;

import static java.util.Objects.requireNonNullElse;

import depthsweep.chart.render.ChartWriter;
import depthsweep.common.HomeDirectory;
import depthsweep.common.UserException;
import depthsweep.report.html.HtmlPage;
import depthsweep.samplelog.SampleLog;
import depthsweep.samplelog.entry.SweepHeader;
import java.io.IOException;
import java.nio.file.Path;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.function.IntPredicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/** A command's output directories: {@code charts} for the page and the images, {@code results} for the rest. */
public record OutputPaths(Path results, Path charts) {
    private static final DateTimeFormatter TIMESTAMP_FORMAT =
            DateTimeFormatter.ofPattern("uuuuMMdd-HHmmss", Locale.ROOT);
    private static final int MAX_STEM_LENGTH = 60;
    private static final Pattern SERVER_LOG = Pattern.compile("server-([1-9]\\d{0,8})(?:-[\\w.-]+)?\\.log");

    public static OutputPaths of(@Nullable String outputDirectory, String name, Invocation invocation) {
        return outputDirectory == null
                ? new OutputPaths(invocation.resolvePath("sweeps/" + name), invocation.resolvePath("charts/" + name))
                : new OutputPaths(invocation.resolvePath(outputDirectory), invocation.resolvePath(outputDirectory));
    }

    /** Returns the paths of the sweep stored in {@code directory}. */
    static OutputPaths ofStored(Path directory, SweepHeader header) {
        String name = toDirectoryName(header.name());
        Path defaultCharts = directory.resolve("../../charts/" + name).normalize();
        boolean hasDefaultLayout = directory.toAbsolutePath().normalize().endsWith(Path.of("sweeps", name));
        return new OutputPaths(directory, hasDefaultLayout ? defaultCharts : directory);
    }

    /** Returns a directory name made of {@code stem} and the current local time. */
    public static String createTimestampedName(String stem) {
        return StringUtils.left(toDirectoryName(stem), MAX_STEM_LENGTH) + "-"
                + TIMESTAMP_FORMAT.format(LocalDateTime.now(ZoneId.systemDefault()));
    }

    private static String toDirectoryName(String text) {
        return text.replaceAll("[\\p{Cc}/\\\\:*?\"<>|]+|^[.-]+", "_");
    }

    Path getReportFile() {
        return results.resolve("report.md");
    }

    Path getSampleLogFile() {
        return results.resolve(SampleLog.FILE_NAME);
    }

    Path getPageFile() {
        return charts.resolve(HtmlPage.FILE_NAME);
    }

    /** Returns the HTML page and every possible chart image. */
    List<Path> listChartFiles() {
        Stream<Path> images = ChartWriter.FILE_NAMES.stream().map(charts::resolve);
        return Stream.concat(Stream.of(getPageFile()), images).toList();
    }

    List<Path> listReportFiles() {
        return Stream.concat(Stream.of(getReportFile()), listChartFiles().stream())
                .toList();
    }

    /** Returns the existing server logs of the variants whose zero-based index matches {@code indexFilter}. */
    List<Path> listServerLogs(IntPredicate indexFilter) {
        return Stream.of(requireNonNullElse(results.toAbsolutePath().toFile().list(), new String[0]))
                .map(SERVER_LOG::matcher)
                .filter(matcher -> matcher.matches() && indexFilter.test(Integer.parseInt(matcher.group(1)) - 1))
                .map(matcher -> results.resolve(matcher.group()))
                .toList();
    }

    /** Returns the sample log and the server logs, which cannot be regenerated. */
    List<Path> listDataFiles() {
        return Stream.concat(Stream.of(getSampleLogFile()), listServerLogs(_ -> true).stream())
                .toList();
    }

    /** Whether {@code realPath} is reserved for a sweep's own use, in these directories or in a stored sweep's. */
    boolean isSweepFile(Path realPath) throws IOException {
        if (realPath.endsWith(SampleLog.FILE_NAME) || realPath.endsWith(OutputManifest.FILE_NAME)) {
            return true;
        }
        String name = String.valueOf(realPath.getFileName());
        if (!SERVER_LOG.matcher(name).matches() && listReportFiles().stream().noneMatch(file -> file.endsWith(name))) {
            return false;
        }
        Path directory = FilePaths.getParent(realPath);
        return isStoredSweepDirectory(directory) || directory.equals(FilePaths.resolveLinks(results));
    }

    /** Throws if a new sweep or comparison would write into the directories of a stored sweep. */
    void requireNoStoredSweep() {
        String hint = "Choose another --name or --out.";
        for (Path directory : List.of(results, charts)) {
            try {
                if (isStoredSweepDirectory(directory.toAbsolutePath().normalize())
                        || isStoredSweepDirectory(FilePaths.resolveLinks(directory))) {
                    throw new UserException(HomeDirectory.abbreviate(directory)
                            + " holds a sweep, whose report and charts would be overwritten. " + hint);
                }
            } catch (IOException e) {
                throw UserException.ofFile("write", directory, e, hint);
            }
        }
    }

    /** A sweep in sweeps/NAME has its charts in charts/NAME. */
    private static boolean isStoredSweepDirectory(Path directory) {
        Path parent = directory.getParent();
        return SampleLog.existsIn(directory)
                || (parent != null
                        && parent.endsWith("charts")
                        && SampleLog.existsIn(parent.resolveSibling("sweeps").resolve(directory.getFileName())));
    }
}
