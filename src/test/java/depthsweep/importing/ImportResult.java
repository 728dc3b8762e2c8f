package depthsweep.importing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import depthsweep.common.NumberFormats;
import depthsweep.series.Metric;
import depthsweep.series.Point;
import depthsweep.series.Series;
import java.io.ByteArrayInputStream;
import java.util.ArrayList;
import java.util.List;

/** The series and notices from importing a text. */
public record ImportResult(List<Series> series, List<String> notices) {
    public static ImportResult of(String text) {
        return of(text.getBytes(UTF_8));
    }

    static ImportResult of(byte[] bytes) {
        List<String> notices = new ArrayList<>();
        return new ImportResult(Importer.read(new ByteArrayInputStream(bytes), "run.txt", notices::add), notices);
    }

    Series getOnlySeries() {
        assertThat(series).hasSize(1);
        return series.getFirst();
    }

    List<String> getNames() {
        return series.stream().map(Series::name).toList();
    }

    List<String> formatCurve(Metric metric) {
        return formatCurve(getOnlySeries(), metric);
    }

    /** Formats each point as {@code dDEPTH nTOKENS [cCONCURRENCY] at CONTEXT: MEAN [± STD]}. */
    static List<String> formatCurve(Series series, Metric metric) {
        return series.getPoints(metric).stream().map(ImportResult::formatPoint).toList();
    }

    private static String formatPoint(Point point) {
        Double std = point.getSummary().stdDev();
        return "d" + point.depth() + " n" + point.probeSize()
                + (point.concurrency() > 1 ? " c" + point.concurrency() : "")
                + " at " + Math.round(point.context()) + ": "
                + NumberFormats.formatFixed(point.getMean(), 2)
                + (std == null ? "" : " ± " + NumberFormats.formatFixed(std, 2));
    }
}
