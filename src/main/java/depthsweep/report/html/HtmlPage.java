package depthsweep.report.html;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.samskivert.mustache.Mustache;
import depthsweep.analysis.Comparison;
import depthsweep.chart.Figure;
import depthsweep.chart.FigureBuilder;
import depthsweep.chart.Panel;
import depthsweep.common.ExplicitJson;
import depthsweep.report.text.ComparisonNotes;
import depthsweep.report.text.FindingFormatter;
import depthsweep.report.text.TradeOffFormatter;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.commons.io.IOUtils;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.text.StringEscapeUtils;
import org.jspecify.annotations.Nullable;

/** A self-contained page that draws the same figures as the image files. */
public final class HtmlPage {
    public static final String FILE_NAME = "report.html";

    private HtmlPage() {}

    /** The page's copy button copies {@code markdown}. */
    public static String render(Comparison comparison, String markdown) {
        List<Figure> figures = FigureBuilder.buildFigures(comparison);
        List<Map<String, Object>> panels = figures.stream()
                .flatMap(figure -> figure.panels().stream())
                .distinct()
                .map(HtmlPage::toPageData)
                .toList();
        var headline = new FindingFormatter(comparison).formatHeadline();
        Map<String, Object> model = new HashMap<>();
        model.put("title", headline.title());
        model.put("subtitle", headline.subtitle());
        model.put("footer", figures.isEmpty() ? "" : figures.getFirst().footer());
        model.put("tradeOffs", TradeOffFormatter.formatAll(comparison));
        model.put("notes", ComparisonNotes.formatAll(comparison));
        model.put("markdown", markdown);
        // Escaping the less-than sign prevents the data from closing its script element.
        model.put("panels", ExplicitJson.MAPPER.writeValueAsString(panels).replace("<", "\\u003c"));
        model.put("script", readResource("page.js"));
        return Mustache.compiler().compile(readResource("page.html")).execute(model);
    }

    /** Returns the markdown that {@link #render} embedded in {@code html}, or null for any other document. */
    public static @Nullable String extractMarkdown(String html) {
        return StringEscapeUtils.unescapeHtml4(StringUtils.substringBetween(
                html, "<textarea id=\"markdown\" aria-label=\"Markdown\" readonly>", "</textarea>"));
    }

    private static Map<String, Object> toPageData(Panel panel) {
        String kind = switch (panel) {
            case Panel.LinePanel _ -> "lines";
            case Panel.HeatMapPanel _ -> "heatMap";
            case Panel.ScatterPanel _ -> "scatter";
        };
        return new TreeMap<>(Map.of("kind", kind, "styles", panel.listStyles(), "panel", panel));
    }

    private static String readResource(String name) {
        try {
            return IOUtils.toString(requireNonNull(HtmlPage.class.getResource(name)), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
