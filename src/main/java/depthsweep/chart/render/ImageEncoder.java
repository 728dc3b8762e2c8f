package depthsweep.chart.render;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.awt.Graphics2D;
import java.awt.image.BufferedImage;
import java.io.BufferedWriter;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStreamWriter;
import java.io.Writer;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.parsers.ParserConfigurationException;
import org.apache.batik.svggen.SVGGeneratorContext;
import org.apache.batik.svggen.SVGGraphics2D;
import org.jfree.chart.ChartUtils;
import org.w3c.dom.Element;

/** Encodes a figure as PNG or SVG. */
record ImageEncoder(FigureRenderer renderer) {
    /** Keeps the image sharp on high-DPI screens. */
    private static final int PIXELS_PER_POINT = 2;

    byte[] encodePng() throws IOException {
        int height = renderer.getHeight() * PIXELS_PER_POINT;
        var image = new BufferedImage(FigureRenderer.WIDTH * PIXELS_PER_POINT, height, BufferedImage.TYPE_3BYTE_BGR);
        Graphics2D graphics = image.createGraphics();
        graphics.scale(PIXELS_PER_POINT, PIXELS_PER_POINT);
        renderer.draw(graphics);
        graphics.dispose();
        return ChartUtils.encodeAsPNG(image);
    }

    byte[] encodeSvg() throws IOException, ParserConfigurationException {
        var documentBuilder = DocumentBuilderFactory.newDefaultInstance().newDocumentBuilder();
        SVGGeneratorContext context = SVGGeneratorContext.createDefault(documentBuilder.newDocument());
        context.setPrecision(2);
        context.setComment(null);
        var graphics = new SVGGraphics2D(context, false);
        renderer.draw(graphics);
        Element root = graphics.getRoot();
        root.setAttribute("viewBox", "0 0 " + FigureRenderer.WIDTH + " " + renderer.getHeight());
        root.setAttribute("width", Integer.toString(FigureRenderer.WIDTH));
        root.setAttribute("height", Integer.toString(renderer.getHeight()));
        var bytes = new ByteArrayOutputStream();
        try (Writer writer = new BufferedWriter(new OutputStreamWriter(bytes, UTF_8))) {
            graphics.stream(root, writer, false, true);
        }
        return bytes.toByteArray();
    }
}
