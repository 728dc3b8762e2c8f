package depthsweep.chart.render;

import static depthsweep.testing.SeriesFixtures.compare;
import static depthsweep.testing.SeriesFixtures.createPoints;
import static depthsweep.testing.SeriesFixtures.createSeries;
import static depthsweep.testing.SeriesFixtures.createSweep;
import static depthsweep.testing.SeriesFixtures.withConditions;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import depthsweep.analysis.Comparison;
import depthsweep.chart.Figure;
import depthsweep.chart.FigureBuilder;
import depthsweep.chart.Panel;
import depthsweep.chart.SeriesStyle;
import depthsweep.chart.render.ChartWriter.ImageFile;
import depthsweep.series.Metric;
import depthsweep.series.Point;
import depthsweep.series.RunConditions;
import depthsweep.series.Series;
import java.awt.image.BufferedImage;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.imageio.ImageIO;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.Test;
import org.w3c.dom.Document;
import org.w3c.dom.Element;

class ChartWriterTest {
    private static final int BLUE = 0xff0072b2;
    private static final int ORANGE = 0xffd55e00;
    private static final int GREEN = 0xff009e73;

    private static List<String> listMainPanelTitles(Series... series) {
        return FigureBuilder.buildFigures(compare(series)).getFirst().panels().stream()
                .map(Panel::title)
                .toList();
    }

    @Test
    void addsRatioAndColdPanelsOnlyWhenNeeded() {
        Series derived =
                createSeries("b", createSweep("b", 4, 0.1).points(), createPoints(Metric.COLD_PP, 4, _ -> 900));

        assertThat(listMainPanelTitles(createSweep("a", 4, 0.2)))
                .containsExactly(
                        "Decode speed (tg)", "Prefill speed at depth (pp)", "Time to first token, prefix cached");
        assertThat(listMainPanelTitles(createSweep("a", 4, 0.2), derived))
                .hasSize(4)
                .contains("Decode relative to a");
        assertThat(listMainPanelTitles(
                        createSweep("a", 4, 0.2), createSeries("c", createPoints(Metric.COLD_PP, 4, _ -> 900))))
                .contains("Prefill speed at depth (pp)", "Prefill speed from an empty cache");
    }

    @Test
    void showsSubstitutedKvTypeInLegend() {
        var conditions = new RunConditions.Builder().withKvType("q8_0/turbo2").build();
        Comparison comparison = compare(
                withConditions(createSweep("turbo2", 2, 0.2), conditions),
                withConditions(createSweep("q8_0/turbo2", 2, 0.2), conditions));

        assertThat(FigureBuilder.buildFigures(comparison)
                        .getFirst()
                        .panels()
                        .getFirst()
                        .listStyles())
                .extracting(SeriesStyle::label)
                .containsExactly("turbo2 (KV in use: q8_0/turbo2)", "q8_0/turbo2");
    }

    @Test
    void drawsEachFigureThatHasData() throws Exception {
        List<Point> points = Stream.of(Metric.values())
                .flatMap(metric -> createPoints(metric, 1, _ -> metric == Metric.KL ? 0 : 0.5).stream())
                .toList();
        var timeSeries = new Series.ThroughputTimeSeries(0, new double[] {0.5, 1.5}, new double[] {20, 60});
        var series = new Series("a", RunConditions.UNKNOWN, points, List.of(), List.of(timeSeries));

        List<ImageFile> images =
                ChartWriter.render(compare(series), notice -> assertThat(notice).isNull());

        assertThat(images)
                .extracting(ImageFile::fileName)
                .isSubsetOf(ChartWriter.FILE_NAMES)
                .containsExactlyElementsOf(Stream.of(
                                "sweep",
                                "cold",
                                "peak",
                                "per-request",
                                "gaps",
                                "memory",
                                "power",
                                "acceptance",
                                "fidelity",
                                "over-time")
                        .flatMap(id -> Stream.of(id + ".png", id + ".svg"))
                        .toList());
        List<Figure> figures = FigureBuilder.buildFigures(compare(series));
        for (int i = 0; i < figures.size(); i++) {
            Figure figure = figures.get(i);
            BufferedImage png = parsePng(images.get(2 * i));
            Element svg = parseSvg(images.get(2 * i + 1)).getDocumentElement();
            assertThat(png.getWidth()).isEqualTo(2 * FigureRenderer.WIDTH);
            assertThat(png.getHeight()).isEqualTo(2 * Integer.parseInt(svg.getAttribute("height")));
            List<Integer> blueRows = listRows(png, BLUE, 0, png.getWidth());
            assertThat(blueRows.getLast() - blueRows.getFirst())
                    .as("distance from the legend to the lowest marker of %s", figure.id())
                    .isGreaterThan(60);
            assertThat(svg.getTextContent())
                    .contains(figure.footer())
                    .contains(figure.panels().stream().map(Panel::title).toList());
        }
    }

    @Test
    void drawsValuesOnLinearAxis() throws Exception {
        Comparison comparison = compare(
                createSeries("a", createPoints(Metric.PEAK, 5, _ -> 90)),
                createSeries("b", createPoints(Metric.PEAK, 5, _ -> 60)),
                createSeries("c", createPoints(Metric.PEAK, 5, _ -> 0.001)));

        BufferedImage png = parsePng(ChartWriter.render(comparison, _ -> {}).getFirst());

        int x = png.getWidth() * 3 / 5;
        double zeroY = listRows(png, GREEN, x, x + 1).getFirst();
        double heightOfA = zeroY - listRows(png, BLUE, x, x + 1).getFirst();
        double heightOfB = zeroY - listRows(png, ORANGE, x, x + 1).getFirst();
        assertThat(heightOfA).isGreaterThan(300);
        assertThat(heightOfB / heightOfA).isCloseTo(60.0 / 90, within(0.01));
    }

    /** Returns the y coordinate of each row that has a pixel of color {@code rgb} from {@code fromX} to {@code toX}. */
    private static List<Integer> listRows(BufferedImage image, int rgb, int fromX, int toX) {
        return IntStream.range(0, image.getHeight())
                .filter(y -> IntStream.range(fromX, toX).anyMatch(x -> image.getRGB(x, y) == rgb))
                .boxed()
                .toList();
    }

    private static BufferedImage parsePng(ImageFile image) throws IOException {
        return ImageIO.read(new ByteArrayInputStream(image.content()));
    }

    private static Document parseSvg(ImageFile image) throws Exception {
        DocumentBuilderFactory xml = DocumentBuilderFactory.newDefaultInstance();
        xml.setFeature("http://apache.org/xml/features/nonvalidating/load-external-dtd", false);
        return xml.newDocumentBuilder().parse(new ByteArrayInputStream(image.content()));
    }

    @Test
    void reportsRenderingFailureAndKeepsOtherFigures() {
        Figure valid =
                FigureBuilder.buildFigures(compare(createSweep("a", 2, 0.2))).getFirst();
        List<Panel> failingPanels = new AbstractList<>() {
            @Override
            public Panel get(int index) {
                throw new IllegalArgumentException("invalid axis range");
            }

            @Override
            public int size() {
                return 1;
            }
        };
        List<String> notices = new ArrayList<>();

        List<ImageFile> images =
                ChartWriter.render(List.of(new Figure("peak", "title", "", "", failingPanels), valid), notices::add);

        assertThat(images).extracting(ImageFile::fileName).containsExactly("sweep.png", "sweep.svg");
        assertThat(notices)
                .hasSize(2)
                .allSatisfy(notice -> assertThat(notice)
                        .contains("Cannot draw peak.", "invalid axis range")
                        .doesNotContain("font"));
    }

    @Test
    void drawsBothCurvesAndEscapesNames() throws Exception {
        String name = "<script>&\u0001\"日本";
        List<ImageFile> images =
                ChartWriter.render(compare(createSweep("f16", 30, 0.3), createSweep(name, 30, 0.1)), _ -> {});

        BufferedImage png = parsePng(images.get(0));
        int[] pixels = png.getRGB(0, png.getHeight() / 4, png.getWidth(), png.getHeight() / 4, null, 0, png.getWidth());
        assertThat(Arrays.stream(pixels).distinct().toArray()).contains(BLUE, ORANGE);

        Document svg = parseSvg(images.get(1));
        assertThat(svg.getElementsByTagName("script").getLength()).isZero();
        assertThat(svg.getDocumentElement().getTextContent()).contains("<script>& \"日本", "64K");
    }
}
