package depthsweep.chart;

import java.util.List;

/**
 * A renderer-independent description of one chart, shared by PNG, SVG and the HTML page.
 *
 * @param id the file name without its extension
 * @param subtitle may be empty, as may {@code footer}
 */
public record Figure(String id, String title, String subtitle, String footer, List<Panel> panels) {}
