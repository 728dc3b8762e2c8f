// Draws the panels that chart.Panel describes. Series names are inserted only as text nodes.
const getById = (id) => document.getElementById(id);
const panels = JSON.parse(getById("panels").textContent);
const [plot, tip, metric] = ["plot", "tip", "metric"].map(getById);
const AREA = { left: 64, right: 944, top: 12, bottom: 412 };
const MAX_MARKERS = 32;
const hidden = new Set();
const renderers = { lines: drawLines, heatMap: drawHeatMap, scatter: drawScatter };

function appendSvg(parent, name, attributes, text) {
  const element = document.createElementNS(plot.namespaceURI, name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  if (text !== undefined) element.textContent = text;
  return parent.appendChild(element);
}

const formatTokens = (count) => (count < 1024 ? `${Math.round(count)}` : `${+(count / 1024).toFixed(1)}K`);
const formatNumber = (value) => (Math.abs(value) >= 1 ? value.toFixed(2) : value.toPrecision(3));
const getStroke = (style) => ({ fill: "none", stroke: style.color, "stroke-width": 2, "stroke-dasharray": style.dash.join(" ") });
const findMax = (values, minimum) => values.reduce((a, b) => Math.max(a, b), minimum);

function drawMarker(parent, style, x, y, radius, hollow) {
  const points = style.marker.map((coordinate, i) => coordinate * radius + (i % 2 ? y : x)).join(" ");
  appendSvg(parent, "polygon", { points, stroke: style.color, fill: hollow ? "#fff" : style.color });
}

function computeTicks(from, to, binary) {
  const rawStep = (to - from) / 8;
  const decade = 10 ** Math.floor(Math.log10(rawStep));
  const step = binary ? 2 ** Math.ceil(Math.log2(rawStep)) : decade * [1, 2, 5, 10].find((n) => n * decade >= rawStep * 0.999);
  const first = Math.ceil(from / step);
  return Array.from({ length: Math.floor(to / step) - first + 1 }, (_, i) => +((first + i) * step).toPrecision(10));
}

function drawLegend(styles) {
  getById("keys").replaceChildren(...styles.map((style) => {
    const button = document.createElement("button");
    const swatch = appendSvg(button, "svg", { width: 28, height: 12 });
    appendSvg(swatch, "path", { d: "M0 6H28", ...getStroke(style) });
    drawMarker(swatch, style, 14, 6, 3.5, false);
    button.append(style.label);
    button.ariaPressed = !hidden.has(style.label);
    button.onclick = () => {
      if (!hidden.delete(style.label)) hidden.add(style.label);
      button.ariaPressed = !hidden.has(style.label);
      drawPanel();
    };
    return button;
  }));
}

const drawText = (x, y, anchor, text) => appendSvg(plot, "text", { x, y, "text-anchor": anchor }, text);
const drawPath = (d, color) => appendSvg(plot, "path", { d, stroke: color });

// Each tick is an SVG coordinate and its label.
function drawGrid(xTicks, yTicks, xTitle) {
  for (const [y, label] of yTicks) {
    drawPath(`M${AREA.left} ${y}H${AREA.right}`, "#e6e9ed");
    drawText(AREA.left - 8, y + 4, "end", label);
  }
  for (const [x, label] of xTicks) {
    drawPath(`M${x} ${AREA.top}V${AREA.bottom}`, "#e6e9ed");
    drawText(x, AREA.bottom + 20, "middle", label);
  }
  drawText((AREA.left + AREA.right) / 2, AREA.bottom + 42, "middle", xTitle);
}

function drawLines(panel) {
  const lines = panel.lines.filter((line) => !hidden.has(line.style.label));
  const points = lines.flatMap((line) => line.points);
  const ratio = panel.parityBand !== null;
  const end = findMax(points.map((point) => point.x), panel.tokens ? 1024 : 1) * 1.02;
  const low = ratio ? -findMax(points.map((point) => -point.y), -0.95) * 0.97 : 0;
  const high = findMax(points.map((point) => Math.min(point.high, point.y * 1.2)), ratio ? 1.05 : 0) * 1.04 || 1;
  const x = (value) => AREA.left + (value / end) * (AREA.right - AREA.left);
  const y = (value) => AREA.bottom - ((Math.min(high, Math.max(low, value)) - low) / (high - low)) * (AREA.bottom - AREA.top);
  const formatX = panel.tokens ? formatTokens : (value) => `${+value.toFixed(1)}`;
  const getHorizontalPath = (value) => `M${AREA.left} ${y(value)}H${AREA.right}`;
  const getVerticalPath = (value) => `M${x(value)} ${AREA.top}V${AREA.bottom}`;

  drawGrid(
    computeTicks(0, end, panel.tokens).map((tick) => [x(tick), formatX(tick)]),
    computeTicks(low, high, false).map((tick) => [y(tick), ratio ? `${tick}x` : tick]),
    panel.xTitle,
  );
  if (ratio) {
    drawPath(getHorizontalPath(1), "#59636e22").setAttribute("stroke-width", y(1 - panel.parityBand) - y(1 + panel.parityBand));
    drawPath(getHorizontalPath(1), "#59636e");
  }
  for (const line of lines) {
    const group = appendSvg(plot, "g", { class: "line" });
    const listCoordinates = (side) => line.points.map((point) => `${x(point.x)},${y(point[side])}`);
    appendSvg(group, "polygon", { points: [...listCoordinates("high"), ...listCoordinates("low").reverse()].join(" "), fill: line.style.color, opacity: 0.15 });
    appendSvg(group, "polyline", { points: listCoordinates("y").join(" "), ...getStroke(line.style) });
    const stride = Math.ceil(line.points.length / MAX_MARKERS);
    line.points.forEach((point, i) => i % stride || drawMarker(group, line.style, x(point.x), y(point.y), 3, line.derived));
    if (line.cliff !== null) drawPath(getVerticalPath(line.cliff), line.style.color).setAttribute("stroke-dasharray", "2 3");
  }
  getById("derived").hidden = !lines.some((line) => line.derived);

  const cursor = appendSvg(plot, "g", {});
  plot.onpointerleave = () => {
    tip.hidden = true;
    cursor.replaceChildren();
  };
  plot.onpointermove = (event) => {
    const pointer = new DOMPoint(event.clientX, event.clientY).matrixTransform(plot.getScreenCTM().inverse());
    const getDistance = (point) => Math.abs(x(point.x) - pointer.x);
    cursor.replaceChildren();
    const rows = lines
      .map((line) => ({ line, point: line.points.reduce((a, b) => (getDistance(b) < getDistance(a) ? b : a)) }))
      .sort((a, b) => b.point.y - a.point.y)
      .map(({ line, point }) => {
        drawMarker(cursor, line.style, x(point.x), y(point.y), 5.5, line.derived);
        const row = document.createElement("div");
        drawMarker(appendSvg(row, "svg", { width: 16, height: 10 }), line.style, 5, 5, 3.5, false);
        const [below, above] = [formatNumber(point.y - point.low), formatNumber(point.high - point.y)];
        const band = below === above ? ` ± ${above}` : ` [${formatNumber(point.low)}–${formatNumber(point.high)}]`;
        const error = point.high > point.low ? band : "";
        row.append(`${line.style.label}: ${formatNumber(point.y)}${error} ${panel.unit} at ${formatX(point.x)}`);
        return row;
      });
    tip.replaceChildren(...rows);
    tip.hidden = rows.length === 0;
    const onLeft = pointer.x < (AREA.left + AREA.right) / 2;
    Object.assign(tip.style, { left: onLeft ? "" : "8%", right: onLeft ? "2%" : "" });
  };
}

function drawHeatMap(panel) {
  const width = (AREA.right - AREA.left) / panel.columns.length;
  const height = (AREA.bottom - AREA.top) / panel.rows.length;
  const x = (column) => AREA.left + column * width;
  const y = (row) => AREA.bottom - row * height;
  panel.columns.forEach((name, i) => drawText(x(i + 0.5), AREA.bottom + 20, "middle", name));
  panel.rows.forEach((name, i) => drawText(AREA.left - 8, y(i + 0.5) + 4, "end", name));
  drawText(x(panel.columns.length / 2), AREA.bottom + 42, "middle", panel.xTitle);
  for (const { column, row, label, color, labelColor } of panel.cells) {
    appendSvg(plot, "rect", { class: "cell", x: x(column), y: y(row + 1), width, height, fill: color, stroke: "#fff" });
    drawText(x(column + 0.5), y(row + 0.5) + 4, "middle", label).style.fill = labelColor;
  }
}

function drawScatter(panel) {
  const points = panel.points.filter((point) => !hidden.has(point.style.label)).sort((a, b) => b.y - a.y);
  const end = findMax(points.map((point) => point.x + point.xError), 0) * 1.2 || 1;
  const high = findMax(points.map((point) => point.y + point.yError), 0) * 1.1 || 1;
  const x = (value) => AREA.left + (Math.max(0, value) / end) * (AREA.right - AREA.left);
  const y = (value) => AREA.bottom - (Math.max(0, value) / high) * (AREA.bottom - AREA.top);
  drawGrid(computeTicks(0, end, false).map((tick) => [x(tick), tick]), computeTicks(0, high, false).map((tick) => [y(tick), tick]), panel.xTitle);
  const labels = [];
  for (const point of points) {
    const group = appendSvg(plot, "g", { class: "point" });
    const bars = `M${x(point.x - point.xError)} ${y(point.y)}H${x(point.x + point.xError)}M${x(point.x)} ${y(point.y - point.yError)}V${y(point.y + point.yError)}`;
    appendSvg(group, "path", { d: bars, stroke: point.style.color });
    drawMarker(group, point.style, x(point.x), y(point.y), 6, false);
    appendSvg(group, "title", {}, `${point.label}: ${formatNumber(point.y)} ${panel.unit} at ${formatNumber(point.x)} ± ${formatNumber(point.xError)}`);
    const near = labels.filter((label) => Math.abs(label.x - x(point.x)) < 160);
    labels.push({ x: x(point.x), y: findMax(near.map((label) => label.y + 16), y(point.y) - 6) });
    drawText(x(point.x) + 10, labels.at(-1).y, "start", point.label).style.fill = point.style.color;
  }
}

function drawPanel() {
  const { kind, panel } = panels[metric.selectedIndex];
  plot.replaceChildren();
  plot.ariaLabel = panel.title;
  plot.onpointermove = null;
  tip.hidden = true;
  getById("derived").hidden = true;
  renderers[kind](panel);
}

metric.append(...panels.map(({ panel }) => new Option(panel.parityBand ? panel.title : `${panel.title}, ${panel.unit}`)));
metric.onchange = () => {
  drawLegend(panels[metric.selectedIndex].styles);
  drawPanel();
};
if (panels.length > 0) metric.onchange();

getById("copy").onclick = async ({ target }) => {
  try {
    await navigator.clipboard.writeText(getById("markdown").value);
    target.textContent = "Copied";
  } catch {
    // A browser may deny the clipboard to a local file.
    getById("source").open = true;
    getById("markdown").select();
    target.textContent = "Selected below: copy it";
  }
};
