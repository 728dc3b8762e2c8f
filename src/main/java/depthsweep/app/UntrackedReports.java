package depthsweep.app;

import static java.nio.charset.StandardCharsets.UTF_8;

import depthsweep.common.UserException;
import depthsweep.report.html.HtmlPage;
import depthsweep.samplelog.entry.SweepHeader;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Recognizes reports that have no manifest entry: version 0.1.0 wrote none, and a copy may omit the hidden file. */
final class UntrackedReports {
    private static final int MAX_READ_BYTES = 64 << 20;

    private UntrackedReports() {}

    static boolean predatesManifest(SweepHeader header) {
        return header.format() == 1;
    }

    /**
     * Returns the untracked report files that depthsweep probably wrote. An HTML page is recognized by its content, and
     * embeds the report.md written with it, which reveals an edit. An interrupted sweep has no page.
     */
    static List<Path> findFiles(OutputPaths paths, boolean predatesManifest) {
        try {
            List<Path> files = new ArrayList<>();
            for (Path file : paths.listReportFiles()) {
                if (Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS)
                        && OutputManifest.getStatus(file.toRealPath()) == OutputManifest.Status.UNTRACKED) {
                    files.add(file);
                }
            }
            if (!files.contains(paths.getPageFile())) {
                return predatesManifest ? List.copyOf(files) : List.of();
            }
            String markdown = HtmlPage.extractMarkdown(readText(paths.getPageFile()));
            if (markdown == null) {
                return List.of();
            }
            Path report = paths.getReportFile();
            if (files.contains(report) && !readText(report).equals(markdown)) {
                files.remove(report);
            }
            return List.copyOf(files);
        } catch (IOException e) {
            throw UserException.ofFile("read the reports in", paths.results(), e, "Check their permissions.");
        }
    }

    private static String readText(Path file) throws IOException {
        try (InputStream in = Files.newInputStream(file)) {
            return new String(in.readNBytes(MAX_READ_BYTES), UTF_8);
        }
    }
}
