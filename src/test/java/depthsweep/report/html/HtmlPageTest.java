package depthsweep.report.html;

import static depthsweep.testing.SeriesFixtures.compare;
import static depthsweep.testing.SeriesFixtures.createSweep;
import static depthsweep.testing.SeriesFixtures.withConditions;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import depthsweep.analysis.Comparison;
import depthsweep.report.markdown.ComparisonMarkdown;
import depthsweep.samplelog.entry.FidelityResult;
import depthsweep.series.Metric;
import depthsweep.series.Point;
import depthsweep.series.RunConditions;
import depthsweep.series.Series;
import java.io.File;
import java.io.IOException;
import java.net.URLDecoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

class HtmlPageTest {
    private static final String NAME = "</script><img src=x onerror=window.ran=1>{{x}}";
    /** Interacts with the page, then replaces the document's content with the observed state. */
    private static final String INTERACTION_SCRIPT = """
            <script type="module">
            const $ = (selector) => document.querySelector(selector);
            const lines = () => document.querySelectorAll("#plot .line").length;
            const observed = { lines: lines(), key: $("#keys").lastChild.textContent };
            const box = $("#plot").getBoundingClientRect();
            $("#plot").dispatchEvent(new PointerEvent("pointermove", { clientX: box.right - 1, clientY: box.top + 50 }));
            observed.tip = $("#tip").hidden ? "" : $("#tip").textContent;
            $("#keys button").click();
            observed.linesAfterToggle = lines();
            $("#metric").selectedIndex = 1;
            $("#metric").dispatchEvent(new Event("change"));
            observed.plot = $("#plot").ariaLabel;
            Object.defineProperty(navigator, "clipboard", { value: { writeText: (text) => { observed.copied = text; } } });
            $("#copy").click();
            observed.injected = document.images.length > 0 || "ran" in window;
            document.documentElement.textContent = `SEEN ${encodeURIComponent(JSON.stringify(observed))} END`;
            </script>
            """;

    @TempDir
    Path directory;

    @Test
    void supportsHoverToggleSwitchAndCopyAndEscapesNames() throws Exception {
        Comparison comparison = compare(
                createSweep("f16", 11, 0.25),
                withConditions(createSweep(NAME, 11, 0.1), RunConditions.UNKNOWN, "<img src=x>"));
        String markdown = new ComparisonMarkdown(comparison, Map.of()).render() + "</textarea><img src=x> &amp;";
        Path page = Files.writeString(
                directory.resolve("report.html"), HtmlPage.render(comparison, markdown) + INTERACTION_SCRIPT);

        JsonNode observed = runInBrowser(page);

        assertThat(observed.path("lines").asInt()).isEqualTo(2);
        assertThat(observed.path("key").asString()).isEqualTo(NAME);
        assertThat(observed.path("tip").asString()).contains("f16: 50.00 ± 0.250 t/s at 40K", NAME + ": 71.43");
        assertThat(observed.path("linesAfterToggle").asInt()).isEqualTo(1);
        assertThat(observed.path("plot").asString()).isEqualTo("Decode relative to f16");
        assertThat(observed.path("copied").asString()).isEqualTo(markdown);
        assertThat(observed.path("injected").asBoolean()).isFalse();
    }

    @Test
    void drawsTheHeatMapAndTheTradeOff() throws Exception {
        String html = HtmlPage.render(compare(createRecallSeries("f16", true), createRecallSeries("q4_0", false)), "");
        Path page = Files.writeString(directory.resolve("report.html"), html + """
                <script type="module">
                const observed = { cells: [], points: 0 };
                const metric = document.querySelector("#metric");
                for (const option of metric.options) {
                  option.selected = true;
                  metric.dispatchEvent(new Event("change"));
                  observed.cells.push(...[...document.querySelectorAll(".cell + text")].map((label) => label.textContent));
                  observed.points += document.querySelectorAll(".point").length;
                }
                document.documentElement.textContent = `SEEN ${encodeURIComponent(JSON.stringify(observed))} END`;
                </script>
                """);

        JsonNode observed = runInBrowser(page);

        assertThat(observed.path("cells").valueStream().map(JsonNode::asString))
                .containsExactly("100", "100", "0", "100");
        assertThat(observed.path("points").asInt()).isEqualTo(2);
    }

    private static Series createRecallSeries(String name, boolean earlyRecalled) {
        var recall = new FidelityResult.Recall(
                false,
                List.of(
                        new FidelityResult.Answer(FidelityResult.FactPosition.EARLY, earlyRecalled),
                        new FidelityResult.Answer(FidelityResult.FactPosition.LATE, true)));
        var result = new FidelityResult(name, 0, null, recall, List.of());
        return new Series(
                        name,
                        RunConditions.UNKNOWN,
                        createSweep(name, 3, 0.2).points(),
                        List.of(),
                        List.of(),
                        List.of(result),
                        null)
                .withPoints(List.of(Point.ofFidelity(Metric.RECALL, 0, List.of(earlyRecalled ? 1.0 : 0.0, 1.0))));
    }

    @Test
    void loadsNoExternalResources() {
        assertThat(HtmlPage.render(compare(createSweep("f16", 3, 0.2)), ""))
                .doesNotContainPattern("https?:|\\b(src|href)=");
    }

    private JsonNode runInBrowser(Path page) throws IOException, InterruptedException {
        List<String> command = new ArrayList<>(List.of(
                findChromium(),
                "--headless",
                "--disable-gpu",
                "--disable-quic",
                "--no-first-run",
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-sync",
                "--user-data-dir=" + directory.resolve("profile"),
                "--dump-dom",
                page.toUri().toString()));
        if (System.getProperty("user.name").equals("root")) {
            command.add(1, "--no-sandbox");
        }
        Path dom = directory.resolve("dom.txt");
        Process browser = new ProcessBuilder(command)
                .redirectOutput(dom.toFile())
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start();
        try {
            assertThat(browser.waitFor(2, TimeUnit.MINUTES))
                    .as("Chromium ended")
                    .isTrue();
        } finally {
            browser.destroyForcibly();
        }
        Matcher observed = Pattern.compile(">SEEN (\\S+) END<").matcher(Files.readString(dom));
        assertThat(observed.find()).as("the page's script ran").isTrue();
        return JsonMapper.shared().readTree(URLDecoder.decode(observed.group(1), UTF_8));
    }

    private static String findChromium() {
        Optional<Path> executable = Stream.of(
                        requireNonNullElse(System.getenv("PATH"), "").split(File.pathSeparator))
                .flatMap(pathEntry -> Stream.of("chromium", "chromium-browser", "chromium.exe")
                        .map(name -> Path.of(pathEntry, name)))
                .filter(Files::isExecutable)
                .findFirst();
        assumeTrue(executable.isPresent() || System.getenv("CI") != null, "Skipped: there is no chromium on PATH.");
        return executable
                .orElseThrow(() -> new AssertionError("CI needs chromium on PATH."))
                .toString();
    }
}
