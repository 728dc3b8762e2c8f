package depthsweep.chart.render;

import depthsweep.analysis.Comparison;
import depthsweep.chart.Figure;
import depthsweep.chart.FigureBuilder;
import depthsweep.chart.FigureKind;
import depthsweep.common.MessageSink;
import java.awt.Graphics2D;
import java.awt.image.BufferedImage;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import javax.xml.parsers.ParserConfigurationException;

/** Renders a comparison's figures as PNG and SVG. */
public final class ChartWriter {
    /** The name of every image file that can be rendered. */
    public static final List<String> FILE_NAMES = Stream.of(FigureKind.values())
            .flatMap(kind -> listFileNames(kind.getId()))
            .toList();

    public record ImageFile(String fileName, byte[] content) {}

    private ChartWriter() {}

    /** Returns {@code sweep.png} first. An image that fails to render is omitted, and a message gives the cause. */
    public static List<ImageFile> render(Comparison comparison, MessageSink messages) {
        System.setProperty("java.awt.headless", "true");
        return checkFonts(messages) ? render(FigureBuilder.buildFigures(comparison), messages) : List.of();
    }

    static List<ImageFile> render(List<Figure> figures, MessageSink messages) {
        return figures.stream()
                .flatMap(figure -> listFileNames(figure.id()).map(fileName -> Map.entry(figure, fileName)))
                .toList()
                .parallelStream()
                .map(job -> encodeFigure(job.getKey(), job.getValue(), messages))
                .flatMap(Optional::stream)
                .toList();
    }

    private static Stream<String> listFileNames(String figureId) {
        return Stream.of(figureId + ".png", figureId + ".svg");
    }

    private static Optional<ImageFile> encodeFigure(Figure figure, String fileName, MessageSink messages) {
        try {
            var encoder = new ImageEncoder(new FigureRenderer(figure));
            byte[] content = fileName.endsWith(".svg") ? encoder.encodeSvg() : encoder.encodePng();
            return Optional.of(new ImageFile(fileName, content));
        } catch (IOException | ParserConfigurationException | RuntimeException | LinkageError | VirtualMachineError e) {
            synchronized (ChartWriter.class) {
                messages.print("Cannot draw " + fileName + ": " + e + ". The other outputs are not affected.");
            }
            return Optional.empty();
        }
    }

    /** Draws constant text, so a failure here is caused by the Java installation and not by the data. */
    private static boolean checkFonts(MessageSink messages) {
        try {
            Graphics2D graphics = new BufferedImage(1, 1, BufferedImage.TYPE_INT_RGB).createGraphics();
            graphics.setFont(ChartTheme.getPlainFont(13));
            graphics.drawString("0", 0, graphics.getFontMetrics().getAscent());
            graphics.dispose();
            return true;
        } catch (LinkageError | InternalError | RuntimeException e) {
            // Missing libraries and fonts cause any of these exceptions, depending on the JDK.
            messages.print("No images: Java 2D is unavailable (" + e + "). Install a full JDK, fontconfig and a font"
                    + " (Debian, Ubuntu: apt install fontconfig libharfbuzz0b fonts-dejavu-core)."
                    + " The tables and report.html are not affected.");
            return false;
        }
    }
}
