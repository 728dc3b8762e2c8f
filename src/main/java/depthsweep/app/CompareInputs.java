package depthsweep.app;

import static java.util.Objects.requireNonNullElse;

import depthsweep.common.DisplayText;
import depthsweep.common.MessageSink;
import depthsweep.common.UserException;
import depthsweep.importing.Importer;
import depthsweep.metrics.SweepResult;
import depthsweep.report.SweepVariant;
import depthsweep.samplelog.SampleLog;
import depthsweep.series.Series;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.commons.io.FilenameUtils;
import org.jspecify.annotations.Nullable;

/** The series read from {@code [NAME=]INPUT} arguments. */
final class CompareInputs {
    private static final int MAX_SERIES = 100;

    final List<Series> series = new ArrayList<>();
    final List<String> unmeasuredNames = new ArrayList<>();
    /** The variants of stored sweeps, by series name. */
    final Map<String, SweepVariant> variants = new LinkedHashMap<>();
    /** The files that no output may overwrite. */
    final List<Path> files = new ArrayList<>();

    private final List<Input> inputs = new ArrayList<>();

    /** {@code name} is the argument's NAME. {@code allSeries} includes the variants that have no points. */
    private record Input(
            @Nullable String name, String source, List<Series> allSeries, Map<String, SweepVariant> variants) {
        List<Series> listMeasuredSeries() {
            return allSeries.stream()
                    .filter(member -> !member.points().isEmpty())
                    .toList();
        }

        String getRequestedName(Series member) {
            return name == null ? member.name() : listMeasuredSeries().size() == 1 ? name : name + " " + member.name();
        }

        /** A series without points does not affect the names of the others. */
        String getUnmeasuredName(Series member) {
            return requireNonNullElse(name, source) + (allSeries.size() == 1 ? "" : " " + member.name());
        }
    }

    CompareInputs(List<String> arguments, Invocation invocation) {
        if (arguments.stream().filter(text -> text.matches("(?s)(.*=)?-")).count() > 1) {
            throw new UserException("Standard input can be read only once. Save the other inputs to files.");
        }
        arguments.forEach(argument -> inputs.add(readInput(argument, invocation)));
        List<String> requestedNames = inputs.stream()
                .flatMap(input -> input.listMeasuredSeries().stream().map(input::getRequestedName))
                .toList();
        if (requestedNames.size() > MAX_SERIES) {
            throw new UserException("The inputs have " + requestedNames.size() + " series, over the limit of "
                    + MAX_SERIES + ". Compare fewer inputs.");
        }
        inputs.forEach(input -> addSeries(input, requestedNames));
    }

    private void addSeries(Input input, List<String> requestedNames) {
        Map<String, SweepVariant> inputVariants = new LinkedHashMap<>(input.variants);
        Set<String> measuredNames = new HashSet<>();
        for (Series member : input.allSeries) {
            if (member.points().isEmpty()) {
                unmeasuredNames.add(input.getUnmeasuredName(member));
                continue;
            }
            String name = input.getRequestedName(member);
            if (Collections.frequency(requestedNames, name) > 1 && input.name == null && !name.equals(input.source)) {
                name = input.source + " " + name;
            }
            if (!name.equals(member.name())) {
                // The variant's table has its original name, under which it would be imported.
                inputVariants.remove(member.name());
            }
            measuredNames.add(member.name());
            series.add(member.withName(name));
        }
        inputVariants.forEach((name, variant) -> {
            boolean isAmbiguous = !measuredNames.contains(name) && requestedNames.contains(name);
            variants.putIfAbsent(isAmbiguous ? input.source + " " + name : name, variant);
        });
    }

    void requireMeasurements() {
        for (Input input : inputs) {
            if (input.listMeasuredSeries().isEmpty()) {
                throw new UserException("The sweep " + input.source + " has no measurements. Run depthsweep resume.");
            }
        }
    }

    /** Otherwise the gate would use a candidate as the default baseline. */
    void requireMeasuredFirstSeries() {
        if (inputs.getFirst().allSeries.getFirst().points().isEmpty()) {
            throw new UserException("--fail-below needs a baseline, and " + unmeasuredNames.getFirst()
                    + " has no measurements. Resume its sweep, or choose another series with --baseline.");
        }
    }

    private Input readInput(String argument, Invocation invocation) {
        int separatorIndex = findSeparator(argument, invocation.directory());
        String name = separatorIndex < 0 ? null : DisplayText.sanitizeName(argument.substring(0, separatorIndex));
        String pathText = argument.substring(separatorIndex + 1);
        MessageSink messages = invocation::printMessage;
        if (pathText.isEmpty()) {
            throw new UserException("'" + argument + "' names no input. Specify NAME=FILE or FILE.");
        }
        if (pathText.equals("-")) {
            // On Unix, a link to the file that standard input is redirected from.
            files.add(Path.of("/dev/stdin"));
            return new Input(name, "stdin", Importer.read(invocation.in(), "stdin", messages), Map.of());
        }
        Path path = invocation.resolvePath(pathText).toAbsolutePath().normalize();
        boolean isSampleLog = path.endsWith(SampleLog.FILE_NAME);
        if (!isSampleLog && !Files.isDirectory(path)) {
            files.add(path);
            return new Input(name, FilenameUtils.getBaseName(pathText), Importer.read(path, messages), Map.of());
        }
        SweepResult sweep = SampleLog.read(path, messages);
        OutputPaths paths = OutputPaths.ofStored(isSampleLog ? FilePaths.getParent(path) : path, sweep.getHeader());
        files.addAll(paths.listDataFiles());
        files.addAll(paths.listReportFiles());
        String source = String.valueOf(paths.results().getFileName());
        return new Input(name, source, sweep.listAllSeries(), SweepVariant.mapByName(sweep));
    }

    /** Both NAME and INPUT may contain "=", so this prefers the longest INPUT that exists. Returns -1 for no NAME. */
    private static int findSeparator(String argument, Path directory) {
        for (int index = -1; index < argument.length() - 1; index++) {
            String pathText = argument.substring(index + 1);
            if ((index < 0 || (index > 0 && argument.charAt(index) == '='))
                    && (pathText.equals("-")
                            || FilePaths.findExistingPath(directory, pathText).isPresent())) {
                return index;
            }
        }
        return argument.startsWith("=") ? -1 : argument.indexOf('=');
    }
}
